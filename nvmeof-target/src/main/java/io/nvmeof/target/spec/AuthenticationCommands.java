package io.nvmeof.target.spec;

/** Authentication Send and Authentication Receive, which have the same fields. */
public final class AuthenticationCommands {
    /** Four bytes: one reserved, two that are specific to the protocol, and the protocol. */
    public static final int PROTOCOL = 40;

    public static final int LENGTH = 44;

    private static final int RESERVED_MASK = 0xFF;
    private static final int NVME_AUTHENTICATION = 0xE9_01_01_00;

    private AuthenticationCommands() {}

    public static Sqe encode(Sqe sqe, int fabricsType, int lengthBytes) {
        sqe.start(FabricsType.OPCODE, 0).fabricsType(fabricsType);
        return sqe.i32(PROTOCOL, NVME_AUTHENTICATION).i32(LENGTH, lengthBytes);
    }

    public static boolean isOne(Sqe sqe) {
        return sqe.isFabrics()
                && (sqe.fabricsType() == FabricsType.AUTHENTICATION_SEND
                        || sqe.fabricsType() == FabricsType.AUTHENTICATION_RECEIVE);
    }

    public static boolean hasKnownProtocol(Sqe sqe) {
        return (sqe.i32(PROTOCOL) & ~RESERVED_MASK) == NVME_AUTHENTICATION;
    }

    public static long lengthBytes(Sqe sqe) {
        return Integer.toUnsignedLong(sqe.i32(LENGTH));
    }
}
