package io.nvmeof.target.lab.sweep;

/**
 * Roughly what one run costs in memory.
 *
 * @param heapBytes while it runs
 * @param bufferBytes outside the heap, while it runs
 * @param figures the numbers in its results, which are kept to the end
 */
public record RunCost(long heapBytes, long bufferBytes, long figures) {
    /** With their text, this many take about a quarter of the default heap. */
    public static final long MAX_FIGURES = 3_000_000;

    private static final long HEAP_PER_RUN = 16 << 20;
    private static final long HEAP_PER_PORT = 8 << 10;
    private static final long HEAP_PER_FLOW = 512 << 10;
    private static final long HEAP_PER_CONNECTION = 8 << 10;

    /** A frame on its way is an object, and a slot in memory that has the same limit as the heap. */
    private static final int DATA_BYTES_PER_HEAP_BYTE = 2;

    private static final int FIGURES_PER_PORT = 12;
    private static final int FIGURES_PER_SERIES = 110;
    private static final int SERIES_PER_RUN = 8;

    /**
     * Estimates a run.
     *
     * @param flows between hosts and targets
     * @param connections between hosts
     * @param outstandingBytes all the data that can be on its way at once
     */
    public static RunCost of(int ports, long flows, long connections, long outstandingBytes) {
        return new RunCost(
                HEAP_PER_RUN
                        + ports * HEAP_PER_PORT
                        + flows * HEAP_PER_FLOW
                        + connections * HEAP_PER_CONNECTION
                        + outstandingBytes / DATA_BYTES_PER_HEAP_BYTE,
                2 * outstandingBytes,
                (long) ports * FIGURES_PER_PORT + (flows + SERIES_PER_RUN) * FIGURES_PER_SERIES);
    }

    /** How many such runs fit side by side in half of the heap and half of the machine. It is never less than one. */
    public int fitting(long maxHeapBytes, long machineBytes) {
        long count = Math.min(maxHeapBytes / heapBytes, machineBytes / (heapBytes + bufferBytes)) / 2;
        return Math.clamp(count, 1, Integer.MAX_VALUE);
    }
}
