package io.nvmeof.rdma.verbs;

/** What a work request does. */
public enum Operation {
    SEND,
    WRITE,
    READ,
    RECEIVE,
    /** Only in completions: a receive that a peer's WRITE with immediate data used up, leaving its buffer alone. */
    RECEIVE_WRITE
}
