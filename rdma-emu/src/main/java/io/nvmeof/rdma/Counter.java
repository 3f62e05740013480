package io.nvmeof.rdma;

/** What a device and its link count. Every dropped packet counts under exactly one {@code DROP_} name. */
public enum Counter {
    PACKETS_SENT,
    PACKETS_RECEIVED,
    PACKETS_RETRANSMITTED,
    ACK_TIMEOUTS,
    SEQUENCE_NAKS_SENT,
    SEQUENCE_NAKS_RECEIVED,
    RNR_NAKS_SENT,
    RNR_NAKS_RECEIVED,
    FATAL_NAKS_SENT,
    FATAL_NAKS_RECEIVED,
    /** Requests that had been executed before, and responses that had been seen before. */
    DUPLICATES,
    /** Packets that a switch marked with "congestion experienced". */
    ECN_MARKS_RECEIVED,
    /** Congestion notification packets. */
    CNPS_SENT,
    CNPS_RECEIVED,
    /** Ethernet flow control frames, whether they stop or resume. */
    PAUSE_FRAMES_SENT,
    PAUSE_FRAMES_RECEIVED,

    /** Too short, too long, or of an unknown version. */
    DROP_MALFORMED,
    DROP_BAD_ICRC,
    DROP_UNKNOWN_OPCODE,
    /** A wrong partition key or queue key. */
    DROP_WRONG_KEY,
    /** For a queue pair that does not exist or cannot receive yet or any more. */
    DROP_NO_QUEUE_PAIR,
    /** From or to another address than the connection's. */
    DROP_WRONG_ADDRESS,
    DROP_OUT_OF_SEQUENCE,
    /** A connection management message that makes no sense. */
    DROP_BAD_MANAGEMENT,
    /** A bounded queue was full. */
    DROP_OVERFLOW,
    /** The socket's receive buffer was full. Packets that the kernel had merged count as one. */
    DROP_SOCKET_BUFFER,
    /** Lost in the network that a fabric profile stands for. */
    DROP_BY_PROFILE,
    /** Lost to an injected fault. */
    DROP_BY_FAULT,
    /** Larger than the route to the peer carries. */
    DROP_OVER_MTU,
    /** The operating system refused to send it, or nobody has its destination address. */
    DROP_UNSENDABLE
}
