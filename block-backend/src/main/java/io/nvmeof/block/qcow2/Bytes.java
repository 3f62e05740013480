package io.nvmeof.block.qcow2;

import io.nvmeof.block.api.BlockIo;
import io.nvmeof.block.store.Store;
import io.nvmeof.block.system.StoreException;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteOrder;
import org.agrona.UnsafeApi;

/** Reaches a store by address and byte, without allocating. */
final class Bytes {
    static final ValueLayout.OfLong BIG_LONG = ValueLayout.JAVA_LONG.withOrder(ByteOrder.BIG_ENDIAN);

    private static final MemorySegment ALL_MEMORY = MemorySegment.NULL.reinterpret(Long.MAX_VALUE);

    /** A store takes its range from its arguments, so the operation carries only a kind and an address. */
    private static final ThreadLocal<BlockIo> OPERATION = ThreadLocal.withInitial(BlockIo::new);

    private Bytes() {}

    static boolean tryRead(Store store, long address, long position, long length) {
        return store.tryAtOnce(OPERATION.get().read(0, 0, ALL_MEMORY, address), position, length);
    }

    static void read(Store store, long address, long position, long length) throws StoreException {
        store.perform(OPERATION.get().read(0, 0, ALL_MEMORY, address), position, length);
    }

    static void write(Store store, long address, long position, long length) throws StoreException {
        store.perform(OPERATION.get().write(0, 0, ALL_MEMORY, address, false), position, length);
    }

    static void zero(Store store, long position, long length) throws StoreException {
        store.perform(OPERATION.get().writeZeroes(0, 0, true, false), position, length);
    }

    static void deallocate(Store store, long position, long length) throws StoreException {
        store.perform(OPERATION.get().deallocate(0, 0), position, length);
    }

    static void clear(long address, long length) {
        UnsafeApi.setMemory(address, length, (byte) 0);
    }

    static void copy(long from, long to, long length) {
        MemorySegment.copy(ALL_MEMORY, from, ALL_MEMORY, to, length);
    }

    static void copy(byte[] from, int offset, long to, int length) {
        MemorySegment.copy(from, offset, ALL_MEMORY, ValueLayout.JAVA_BYTE, to, length);
    }

    static boolean isZero(MemorySegment memory) {
        for (long offset = 0; offset < memory.byteSize(); offset += Long.BYTES) {
            if (memory.get(ValueLayout.JAVA_LONG, offset) != 0) {
                return false;
            }
        }
        return true;
    }
}
