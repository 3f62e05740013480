package io.nvmeof.rdma.link;

/** Which way a packet goes, as its device sees it. */
public enum Direction {
    IN,
    OUT
}
