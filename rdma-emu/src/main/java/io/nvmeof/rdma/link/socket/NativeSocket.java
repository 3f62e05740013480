package io.nvmeof.rdma.link.socket;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import org.agrona.concurrent.UnsafeBuffer;

/** What sockets of all families have in common. One thread at a time. */
public class NativeSocket implements AutoCloseable {
    /** Linux charges a socket for the memory around each packet too, which can be a little more than the packet. */
    private static final double PAYLOAD_SHARE_OF_BUFFER = 0.43;

    private static final int ON = 1;
    /** Where SO_MEMINFO has its count of drops. No value that is read here reaches further. */
    private static final int MEMINFO_DROPS_OFFSET = 8 * Integer.BYTES;

    private static final int LENGTH_OFFSET = MEMINFO_DROPS_OFFSET + Integer.BYTES;

    private final Libc libc = new Libc();
    /** An option's value, then its length. */
    private final UnsafeBuffer argument = new UnsafeBuffer(ByteBuffer.allocateDirect(LENGTH_OFFSET + Integer.BYTES));

    private final String description;
    private final int fd;

    /**
     * Takes over what {@link Libc#socket} returned.
     *
     * @param description for errors, such as "a UDP socket for 192.0.2.1"
     */
    public NativeSocket(int fdOrError, String description) throws IOException {
        this.description = description;
        fd = check(fdOrError, "open");
    }

    public final int fd() {
        return fd;
    }

    public final void enable(SocketOption option) throws IOException {
        set(option, ON);
    }

    public final void set(SocketOption option, int value) throws IOException {
        check(trySet(option, value), "set " + option + " on");
    }

    public final void set(SocketOption option, MemorySegment value) throws IOException {
        int length = (int) value.byteSize();
        check(
                libc.call(Libc.SETSOCKOPT, fd, option.level(), option.number(), value.address(), length),
                "set " + option + " on");
    }

    /** Returns zero, or minus the error number. */
    public final int trySet(SocketOption option, int value) {
        argument.putInt(0, value);
        return libc.call(Libc.SETSOCKOPT, fd, option.level(), option.number(), argument.addressOffset(), Integer.BYTES);
    }

    public final int get(SocketOption option) throws IOException {
        return check(tryGet(option), "read " + option + " of");
    }

    /** Returns the option's first four bytes, or minus the error number. */
    public final int tryGet(SocketOption option) {
        int result = read(option, Integer.BYTES);
        return result < 0 ? result : argument.getInt(0);
    }

    /** How much payload the receive buffer holds, in packets of 1 KiB and more. */
    public final int receiveCapacityBytes() throws IOException {
        return (int) (get(SocketOption.SO_RCVBUF) * PAYLOAD_SHARE_OF_BUFFER);
    }

    /** Fills rows of {@link Messages}. Returns how many, or minus the error number. */
    public final int receive(long messagesAddress, int count) {
        return libc.call(Libc.RECVMMSG, fd, messagesAddress, count, 0, 0);
    }

    /** Sends rows of {@link Messages}. Returns how many, or minus the error number. */
    public final int send(long messagesAddress, int count) {
        return libc.call(Libc.SENDMMSG, fd, messagesAddress, count, 0, 0);
    }

    @Override
    public final void close() {
        libc.call(Libc.CLOSE, fd, 0, 0, 0, 0);
    }

    /** Like the three calls after it, it takes off-heap addresses and returns zero or minus the error number. */
    protected final int bind(long name, int length) {
        return libc.call(Libc.BIND, fd, name, length, 0, 0);
    }

    protected final int connect(long name, int length) {
        return libc.call(Libc.CONNECT, fd, name, length, 0, 0);
    }

    protected final int getsockname(long name, long lengthAddress) {
        return libc.call(Libc.GETSOCKNAME, fd, name, lengthAddress, 0, 0);
    }

    protected final int ioctl(int request, long requestAddress) {
        return libc.call(Libc.IOCTL, fd, request, requestAddress, 0, 0);
    }

    /** Passes on a call's result unless it is an error. */
    protected final int check(int result, String action) throws IOException {
        if (result < 0) {
            throw new IOException("cannot " + action + " " + description + ": " + Libc.describe(-result));
        }
        return result;
    }

    final String description() {
        return description;
    }

    /** How many incoming packets the kernel has dropped, which wraps around. Zero if it does not tell. */
    final int dropCount() {
        return read(SocketOption.SO_MEMINFO, LENGTH_OFFSET) < 0 ? 0 : argument.getInt(MEMINFO_DROPS_OFFSET);
    }

    private int read(SocketOption option, int length) {
        long value = argument.addressOffset();
        argument.putInt(LENGTH_OFFSET, length);
        return libc.call(Libc.GETSOCKOPT, fd, option.level(), option.number(), value, value + LENGTH_OFFSET);
    }
}
