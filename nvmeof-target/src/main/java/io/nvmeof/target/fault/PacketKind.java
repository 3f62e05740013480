package io.nvmeof.target.fault;

/** The RoCE packets that a rule can tell apart. */
public enum PacketKind {
    /** Commands coming in, and completions going out. */
    SEND,
    /** The data of a read. */
    WRITE,
    READ_REQUEST,
    /** The data of a write. */
    READ_RESPONSE,
    ACK,
    /** Any kind, "receiver not ready" included. */
    NAK,
    CNP,
    /** Connection management. */
    CM
}
