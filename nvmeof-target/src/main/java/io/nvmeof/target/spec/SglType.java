package io.nvmeof.target.spec;

/** The last byte of an SGL descriptor: its type and subtype together. */
public final class SglType {
    /** The data is in the capsule, at an offset past the entry. */
    public static final int IN_CAPSULE = 0x01;

    /** The data is in the host's memory, under a key. */
    public static final int KEYED = 0x40;

    /** The same, and the response may invalidate the key. */
    public static final int KEYED_INVALIDATE = 0x4F;

    /** The transport moves the data in its own way, as TCP does. */
    public static final int TRANSPORT = 0x5A;

    private SglType() {}
}
