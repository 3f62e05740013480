package io.nvmeof.rdma.wire;

import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.zip.CRC32;
import org.agrona.UnsafeApi;
import org.agrona.collections.Long2ObjectHashMap;

/**
 * Arithmetic on the raw register of the Ethernet CRC-32: a polynomial whose top bit stands for x^0. Words are taken low
 * byte first. Tables serve short input, for which a call into {@link CRC32} costs more than it saves. One thread only.
 */
final class CrcRegister {
    static final int INITIAL = -1;
    /** The polynomial 1. */
    static final int ONE = 1 << 31;

    private static final int POLYNOMIAL = 0xEDB8_8320;
    private static final int BYTE_MASK = 0xFF;
    private static final int BYTE_VALUES = 256;
    /** Row n holds what each byte value leaves in the register when n more bytes follow it. */
    private static final int[] TABLE = buildTable();

    // The JVM's vector code takes blocks whose lengths are powers of two, from the smallest path MTU to the largest.
    private static final int SHORTEST_BLOCK_SHIFT = 8;
    private static final int LONGEST_BLOCK_SHIFT = 12;
    private static final int WORD_TABLE_SIZE = Integer.BYTES * BYTE_VALUES;

    /** For each block length, what each byte of a register becomes after that many zeros. */
    private static final int[] SKIP_TABLE = buildSkipTable();

    private static final long WINDOW_STRIDE_BYTES = 1 << 30;
    private static final long WINDOW_BYTES = WINDOW_STRIDE_BYTES + WINDOW_STRIDE_BYTES / 2;
    private static final int MAX_WINDOWS = 1024;

    private final CRC32 bulk = new CRC32();
    /** {@link CRC32} reads off-heap memory only through a buffer, so a few huge ones view the address space. */
    private final Long2ObjectHashMap<ByteBuffer> windows = new Long2ObjectHashMap<>();

    private long lastBase = -1;
    private ByteBuffer lastWindow = ByteBuffer.allocate(0);

    static int addByte(int register, int value) {
        return lookUp(0, register ^ value) ^ (register >>> Byte.SIZE);
    }

    static int addInt(int register, int word) {
        return lookUpWord(0, register ^ word);
    }

    static int addInts(int register, int first, int second) {
        return lookUpWord(Integer.BYTES, register ^ first) ^ lookUpWord(0, second);
    }

    static int addLong(int register, long word) {
        return addInts(register, (int) word, (int) (word >>> Integer.SIZE));
    }

    /** Adds off-heap memory, unchecked. */
    int addMemory(int register, long address, int length) {
        int result = register;
        int done = 0;
        while (length - done >= 1 << SHORTEST_BLOCK_SHIFT) {
            int shift =
                    Math.min(Integer.numberOfTrailingZeros(Integer.highestOneBit(length - done)), LONGEST_BLOCK_SHIFT);
            // CRC32 cannot be given a register.
            result = addBlock(result, checksumOf(address + done, 1 << shift), shift);
            done += 1 << shift;
        }
        return addByTable(result, address + done, length - done);
    }

    /** The CRC-32 of off-heap memory, unchecked. */
    int checksumOf(long address, int length) {
        bulk.reset();
        bulk.update(view(address, length));
        return (int) bulk.getValue();
    }

    /** Adds a block of {@code 1 << shift} bytes, given its CRC-32. */
    static int addBlock(int register, int checksum, int shift) {
        // A CRC is linear, so the register's difference to the checksum's own start can be added after.
        return skipZeros(register ^ INITIAL, shift) ^ ~checksum;
    }

    static int multiply(int left, int right) {
        int product = 0;
        int term = right;
        for (int power = 0; power < Integer.SIZE; power++) {
            int everyBitIfPresent = (left << power) >> (Integer.SIZE - 1);
            product ^= term & everyBitIfPresent;
            term = timesX(term);
        }
        return product;
    }

    /** The register as it was before a word of zeros was added. */
    static int removeZeroInt(int register) {
        int earlier = register;
        for (int bit = 0; bit < Integer.SIZE; bit++) {
            earlier = (earlier & ONE) == 0 ? earlier << 1 : (earlier ^ POLYNOMIAL) << 1 | 1;
        }
        return earlier;
    }

    private ByteBuffer view(long address, int length) {
        long base = address & -WINDOW_STRIDE_BYTES;
        if (base != lastBase) {
            if (windows.size() == MAX_WINDOWS) {
                windows.clear();
            }
            lastBase = base;
            lastWindow = windows.computeIfAbsent(
                    base,
                    (long start) -> MemorySegment.ofAddress(start)
                            .reinterpret(WINDOW_BYTES)
                            .asByteBuffer());
        }
        int start = (int) (address - base);
        return lastWindow.limit(start + length).position(start);
    }

    private static int skipZeros(int register, int blockShift) {
        int result = 0;
        for (int place = 0; place < Integer.BYTES; place++) {
            int row = (blockShift - SHORTEST_BLOCK_SHIFT) * WORD_TABLE_SIZE + place * BYTE_VALUES;
            result ^= SKIP_TABLE[row + ((register >>> (place * Byte.SIZE)) & BYTE_MASK)];
        }
        return result;
    }

    private static int[] buildSkipTable() {
        int[] table = new int[(LONGEST_BLOCK_SHIFT - SHORTEST_BLOCK_SHIFT + 1) * WORD_TABLE_SIZE];
        int factor = ONE;
        for (int zeros = 0; zeros < 1 << SHORTEST_BLOCK_SHIFT; zeros++) {
            factor = addByte(factor, 0);
        }
        for (int start = 0; start < table.length; start += WORD_TABLE_SIZE) {
            for (int index = 0; index < WORD_TABLE_SIZE; index++) {
                table[start + index] = multiply((index & BYTE_MASK) << (index / BYTE_VALUES * Byte.SIZE), factor);
            }
            factor = multiply(factor, factor);
        }
        return table;
    }

    private static int addByTable(int register, long address, int length) {
        int result = register;
        int done = 0;
        for (; done + Long.BYTES <= length; done += Long.BYTES) {
            result = addLong(result, UnsafeApi.getLong(address + done));
        }
        if (done + Integer.BYTES <= length) {
            result = addInt(result, UnsafeApi.getInt(address + done));
            done += Integer.BYTES;
        }
        for (; done < length; done++) {
            result = addByte(result, UnsafeApi.getByte(address + done));
        }
        return result;
    }

    private static int lookUpWord(int bytesAfter, int word) {
        return (lookUp(bytesAfter + 3, word) ^ lookUp(bytesAfter + 2, word >>> 8))
                ^ (lookUp(bytesAfter + 1, word >>> 16) ^ lookUp(bytesAfter, word >>> 24));
    }

    private static int lookUp(int bytesAfter, int value) {
        return TABLE[bytesAfter * BYTE_VALUES + (value & BYTE_MASK)];
    }

    private static int timesX(int register) {
        return (register >>> 1) ^ (POLYNOMIAL & -(register & 1));
    }

    private static int[] buildTable() {
        int[] table = new int[Long.BYTES * BYTE_VALUES];
        for (int index = 0; index < table.length; index++) {
            int register = index < BYTE_VALUES ? index : table[index - BYTE_VALUES];
            for (int bit = 0; bit < Byte.SIZE; bit++) {
                register = timesX(register);
            }
            table[index] = register;
        }
        return table;
    }
}
