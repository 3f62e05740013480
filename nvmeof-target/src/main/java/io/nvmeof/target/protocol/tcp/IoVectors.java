package io.nvmeof.target.protocol.tcp;

import org.agrona.concurrent.UnsafeBuffer;

/** A queue of pieces of memory, as an array of {@code struct iovec}. Its room is reused once it is empty. */
public final class IoVectors {
    public static final int VECTOR_BYTES = 16;

    private static final int BASE = 0;
    private static final int LENGTH = 8;

    private final UnsafeBuffer array;
    private int start;
    private int end;

    public IoVectors(UnsafeBuffer offHeapArray) {
        array = offHeapArray;
    }

    public int count() {
        return (end - start) / VECTOR_BYTES;
    }

    public long address(int index) {
        return array.getLong(start + index * VECTOR_BYTES + BASE);
    }

    public int length(int index) {
        return (int) array.getLong(start + index * VECTOR_BYTES + LENGTH);
    }

    /** A piece that continues the last one shares its vector. */
    public void add(long address, int bytes) {
        int last = count() - 1;
        if (last >= 0 && address(last) + length(last) == address && length(last) <= Integer.MAX_VALUE - bytes) {
            set(end - VECTOR_BYTES, address(last), length(last) + bytes);
        } else {
            set(end, address, bytes);
            end += VECTOR_BYTES;
        }
    }

    /** Drops bytes from the front. */
    public void skip(long bytes) {
        long left = bytes;
        while (start < end && left >= length(0)) {
            left -= length(0);
            start += VECTOR_BYTES;
        }
        if (start == end) {
            start = 0;
            end = 0;
        } else {
            set(start, address(0) + left, length(0) - left);
        }
    }

    /** Has the vector that ends so many bytes from the front, if one does, end at another address. */
    void moveEnd(long bytesFromFront, long endAddress) {
        long left = bytesFromFront;
        for (int index = 0; left > 0; index++) {
            left -= length(index);
            if (left == 0) {
                set(start + index * VECTOR_BYTES, endAddress - length(index), length(index));
            }
        }
    }

    long arrayAddress() {
        return array.addressOffset() + start;
    }

    private void set(int offset, long address, long bytes) {
        array.putLong(offset + BASE, address);
        array.putLong(offset + LENGTH, bytes);
    }
}
