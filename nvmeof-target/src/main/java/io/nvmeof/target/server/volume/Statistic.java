package io.nvmeof.target.server.volume;

/** What is counted for each namespace. Only commands that succeed count as reads and writes. */
public enum Statistic {
    /** Read and Compare. */
    READ_COMMANDS,
    BYTES_READ,
    WRITE_COMMANDS,
    BYTES_WRITTEN,
    MEDIA_ERRORS
}
