package io.nvmeof.target.spec;

/** The fields of Format NVM. */
public final class FormatNvm {
    public static final int FORMAT = 40;
    public static final int ERASE = 41;

    public static final int ERASE_USER_DATA = 1;

    private static final int LBA_FORMAT_MASK = 0x300F;
    private static final int PROTECTION_MASK = 0xE0;
    private static final int ERASE_MASK = 0x7;

    private FormatNvm() {}

    /** Whether it asks for the first LBA format, without protection information. */
    public static boolean asksForPlainFormat(Sqe sqe) {
        return (sqe.u16(FORMAT) & (LBA_FORMAT_MASK | PROTECTION_MASK)) == 0;
    }

    public static int erase(Sqe sqe) {
        return sqe.u8(ERASE) >>> 1 & ERASE_MASK;
    }
}
