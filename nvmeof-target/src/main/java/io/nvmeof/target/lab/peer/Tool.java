package io.nvmeof.target.lab.peer;

import java.util.Locale;

/** The programs that can be the other end, with their own defaults. */
public enum Tool {
    RPING(7174, 64),
    IB_WRITE_BW(18_515, 65_536),
    IB_READ_BW(18_515, 65_536),
    IB_SEND_LAT(18_515, 2);

    private final int defaultPort;
    private final int defaultMessageBytes;

    Tool(int defaultPort, int defaultMessageBytes) {
        this.defaultPort = defaultPort;
        this.defaultMessageBytes = defaultMessageBytes;
    }

    public int defaultPort() {
        return defaultPort;
    }

    public int defaultMessageBytes() {
        return defaultMessageBytes;
    }

    public int maxMessageBytes() {
        return this == RPING ? Rping.MAX_PING_BYTES : PeerOptions.MAX_MESSAGE_BYTES;
    }

    public boolean measuresBandwidth() {
        return this == IB_WRITE_BW || this == IB_READ_BW;
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
