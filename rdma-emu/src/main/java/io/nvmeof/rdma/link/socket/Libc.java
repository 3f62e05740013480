package io.nvmeof.rdma.link.socket;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout.PathElement;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;

/** The module's error numbers, and the C library's socket calls. Each returns its result, or minus the error number. One thread at a time. */
public final class Libc {
    public static final int SOCK_DGRAM = 2;

    public static final int EPERM = 1;
    public static final int EIO = 5;
    public static final int EAGAIN = 11;
    public static final int EACCES = 13;
    public static final int EFAULT = 14;
    public static final int ENODEV = 19;
    public static final int EINVAL = 22;
    public static final int EMSGSIZE = 90;
    public static final int EAFNOSUPPORT = 97;
    public static final int EADDRINUSE = 98;
    public static final int EADDRNOTAVAIL = 99;
    public static final int ENOBUFS = 105;

    private static final int SOCK_NONBLOCK = 0x800;
    private static final int SOCK_CLOEXEC = 0x8_0000;

    private static final Linker LINKER = Linker.nativeLinker();
    /**
     * x86_64 and aarch64 pass integers and pointers in registers, and a function ignores those it has no use for. So one
     * handle serves every call, and linking, which is slow, happens once.
     */
    private static final MethodHandle CALL = LINKER.downcallHandle(
            FunctionDescriptor.of(JAVA_INT, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG),
            Linker.Option.captureCallState("errno"));

    private static final long ERRNO_OFFSET =
            Linker.Option.captureStateLayout().byteOffset(PathElement.groupElement("errno"));
    private static final int LONGEST_ERROR_TEXT_BYTES = 1024;

    static final MemorySegment SOCKET = find("socket");
    static final MemorySegment BIND = find("bind");
    static final MemorySegment CONNECT = find("connect");
    static final MemorySegment GETSOCKNAME = find("getsockname");
    static final MemorySegment SETSOCKOPT = find("setsockopt");
    static final MemorySegment GETSOCKOPT = find("getsockopt");
    static final MemorySegment SENDMMSG = find("sendmmsg");
    static final MemorySegment RECVMMSG = find("recvmmsg");
    static final MemorySegment IOCTL = find("ioctl");
    static final MemorySegment CLOSE = find("close");

    private final MemorySegment callState = Arena.ofAuto().allocate(Linker.Option.captureStateLayout());

    /** The system's words for an error number. */
    public static String describe(int errno) {
        MethodHandle strerror = LINKER.downcallHandle(find("strerror"), FunctionDescriptor.of(ADDRESS, JAVA_INT));
        try {
            MemorySegment text = (MemorySegment) strerror.invokeExact(errno);
            return text.reinterpret(LONGEST_ERROR_TEXT_BYTES).getString(0);
        } catch (Throwable failure) {
            throw unchecked(failure);
        }
    }

    /** Opens a socket that never blocks. */
    public int socket(int domain, int type) {
        return call(SOCKET, domain, type | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, 0, 0);
    }

    int call(MemorySegment function, long first, long second, long third, long fourth, long fifth) {
        try {
            int result = (int) CALL.invokeExact(function, callState, first, second, third, fourth, fifth);
            return result >= 0 ? result : -callState.get(JAVA_INT, ERRNO_OFFSET);
        } catch (Throwable failure) {
            throw unchecked(failure);
        }
    }

    private static MemorySegment find(String function) {
        return LINKER.defaultLookup().findOrThrow(function);
    }

    private static Error unchecked(Throwable failure) {
        return failure instanceof Error error ? error : new AssertionError("a C function cannot throw", failure);
    }
}
