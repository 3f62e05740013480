package io.nvmeof.target.server.reservation;

/** What a command does to a namespace, as far as reservations care. */
public enum Access {
    /** No reservation stands in its way. */
    NONE,
    READ,
    WRITE
}
