package io.nvmeof.rdma.link.raw;

import io.nvmeof.rdma.EthernetPort;
import io.nvmeof.rdma.MacAddress;
import io.nvmeof.rdma.link.socket.Libc;
import io.nvmeof.rdma.link.socket.NativeSocket;
import io.nvmeof.rdma.wire.Ethernet;
import java.io.IOException;
import java.net.BindException;
import java.nio.ByteBuffer;
import org.agrona.concurrent.UnsafeBuffer;

/** A network interface, and one link's claim to it. The JDK does not see interfaces that have no IP address. */
final class EthernetInterface extends NativeSocket {
    private static final short AF_UNIX = 1;

    private static final int GET_FLAGS = 0x8913;
    private static final int GET_MTU = 0x8921;
    private static final int GET_ADDRESS = 0x8927;
    private static final int GET_INDEX = 0x8933;
    private static final int ETHTOOL = 0x8946;

    /** A request is the interface's name and then the answer. */
    private static final int REQUEST_BYTES = 40;

    private static final int ANSWER_OFFSET = 16;
    private static final int FLAG_UP = 1;
    private static final int HARDWARE_ETHERNET = 1;

    private static final int SETTINGS_BYTES = 44;
    private static final int GET_SETTINGS = 1;
    private static final int SPEED_LOW_OFFSET = 12;
    private static final int SPEED_HIGH_OFFSET = 28;
    private static final int ASSUMED_MEGABITS_PER_SECOND = 10_000;

    private static final int UNIX_NAME_BYTES = 110;
    /** A name that starts with a zero byte belongs to the network namespace, and ends with its socket. */
    private static final int ABSTRACT_NAME_OFFSET = Short.BYTES + 1;

    private final UnsafeBuffer request = new UnsafeBuffer(ByteBuffer.allocateDirect(REQUEST_BYTES + SETTINGS_BYTES));
    private final UnsafeBuffer name = new UnsafeBuffer(ByteBuffer.allocateDirect(UNIX_NAME_BYTES));
    private final EthernetPort port;

    EthernetInterface(EthernetPort port) throws IOException {
        super(new Libc().socket(AF_UNIX, Libc.SOCK_DGRAM), "the interface " + port.interfaceName());
        this.port = port;
        request.putStringWithoutLengthAscii(0, port.interfaceName());
    }

    /** Packet sockets do not exclude each other, and two devices with one address would answer each other's peers. */
    void claim() throws IOException {
        name.putShort(0, AF_UNIX);
        String text = "rdma-emu/rocev1/" + index() + "/" + port.vlan().orElse(0);
        int length = ABSTRACT_NAME_OFFSET + name.putStringWithoutLengthAscii(ABSTRACT_NAME_OFFSET, text);
        int result = bind(name.addressOffset(), length);
        if (result == -Libc.EADDRINUSE) {
            throw new BindException("RoCEv1 on " + port + " is in use by another target or initiator;"
                    + " each needs an interface or a VLAN of its own");
        }
        check(result, "claim");
        ask(GET_FLAGS);
        if ((request.getShort(ANSWER_OFFSET) & FLAG_UP) == 0) {
            String interfaceName = port.interfaceName();
            throw new IOException(interfaceName + " is down; bring it up with `ip link set " + interfaceName + " up`");
        }
    }

    int index() throws IOException {
        ask(GET_INDEX);
        return request.getInt(ANSWER_OFFSET);
    }

    int mtuBytes() throws IOException {
        ask(GET_MTU);
        return request.getInt(ANSWER_OFFSET);
    }

    MacAddress address() throws IOException {
        ask(GET_ADDRESS);
        if (request.getShort(ANSWER_OFFSET) != HARDWARE_ETHERNET) {
            throw new IOException(port.interfaceName() + " is not Ethernet, which RoCEv1 needs;"
                    + " on one machine, use the two ends of a veth pair");
        }
        return new MacAddress(Ethernet.getAddress(request, ANSWER_OFFSET + Short.BYTES));
    }

    /** The rate that gives pause times their meaning. Many virtual interfaces have none. */
    int megabitsPerSecond() {
        int settings = REQUEST_BYTES;
        request.putInt(settings, GET_SETTINGS);
        request.putLong(ANSWER_OFFSET, request.addressOffset() + settings);
        int result = ioctl(ETHTOOL, request.addressOffset());
        int speed = request.getShort(settings + SPEED_HIGH_OFFSET) << Short.SIZE
                | Short.toUnsignedInt(request.getShort(settings + SPEED_LOW_OFFSET));
        return result == 0 && speed > 0 ? speed : ASSUMED_MEGABITS_PER_SECOND;
    }

    private void ask(int question) throws IOException {
        int result = ioctl(question, request.addressOffset());
        if (result == -Libc.ENODEV) {
            throw new IOException("there is no interface named " + port.interfaceName() + "; `ip link` lists them");
        }
        check(result, "query");
    }
}
