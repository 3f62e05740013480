package io.nvmeof.target.fault;

/** The blocks from {@code first} to {@code last}, both included, in their namespace's block size. */
public record BlockRange(long first, long last) {
    public BlockRange {
        if (first < 0 || last < first) {
            throw new IllegalArgumentException("blocks go from the first to the last, as in 100-107");
        }
    }

    /** The start is unsigned, as a host sends it. */
    public boolean overlaps(long start, long count) {
        return count > 0 && start >= 0 && start <= last && count > first - start;
    }

    @Override
    public String toString() {
        return first == last ? String.valueOf(first) : first + "-" + last;
    }
}
