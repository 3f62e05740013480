package io.nvmeof.target.capture;

/**
 * How much is recorded.
 *
 * @param limitBytes the size that the file never exceeds; recording ends there
 * @param snapBytes how much of each packet is kept; a trace ignores it
 */
public record CaptureOptions(long limitBytes, int snapBytes) {
    public static final long MIN_LIMIT_BYTES = 64 << 10;

    /** Enough for a whole RDMA handshake message, without which Wireshark recognises no NVMe. */
    public static final int MIN_SNAP_BYTES = 512;

    /** More than any packet has. */
    public static final int MAX_SNAP_BYTES = 256 << 10;

    public static final CaptureOptions DEFAULT = new CaptureOptions(256L << 20, MAX_SNAP_BYTES);

    public CaptureOptions {
        if (limitBytes < MIN_LIMIT_BYTES) {
            throw new IllegalArgumentException(
                    "a recording's limit is at least " + MIN_LIMIT_BYTES + " bytes, not " + limitBytes);
        }
        checkSnap(snapBytes);
    }

    public CaptureOptions withLimitBytes(long bytes) {
        return new CaptureOptions(bytes, snapBytes);
    }

    public CaptureOptions withSnapBytes(long bytes) {
        return new CaptureOptions(limitBytes, checkSnap(bytes));
    }

    private static int checkSnap(long bytes) {
        if (bytes < MIN_SNAP_BYTES || bytes > MAX_SNAP_BYTES) {
            throw new IllegalArgumentException(
                    "a snap length is " + MIN_SNAP_BYTES + " to " + MAX_SNAP_BYTES + " bytes, not " + bytes);
        }
        return (int) bytes;
    }
}
