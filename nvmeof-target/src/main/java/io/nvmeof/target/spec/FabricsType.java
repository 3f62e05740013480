package io.nvmeof.target.spec;

/** The fabrics commands, which share one opcode. */
public final class FabricsType {
    public static final int OPCODE = 0x7F;

    public static final int PROPERTY_SET = 0x00;
    public static final int CONNECT = 0x01;
    public static final int PROPERTY_GET = 0x04;
    public static final int AUTHENTICATION_SEND = 0x05;
    public static final int AUTHENTICATION_RECEIVE = 0x06;

    private FabricsType() {}
}
