package io.nvmeof.block.store;

import io.nvmeof.block.system.Scratch;
import java.util.concurrent.ThreadLocalRandom;
import org.agrona.UnsafeApi;

/**
 * Copies from a mapping whose pages may have gone. At a missing page the JVM abandons the copy, carries on, and throws
 * an {@link InternalError} some time later, perhaps in unrelated code. So a marker at the end of the destination shows
 * whether the copy got there, and if it did not, the error is awaited here.
 */
final class GuardedCopy {
    private static final long MARKER = ThreadLocalRandom.current().nextLong();

    private GuardedCopy() {}

    /** Copies at least 8 bytes. False means that the destination is incomplete, or ends with the marker by chance. */
    static boolean tryCopy(long source, long destination, long length) {
        long lastWord = destination + length - Long.BYTES;
        try {
            UnsafeApi.putLong(lastWord, MARKER);
            // Not MemorySegment.copy, which moves short ranges word by word and stores garbage for a faulted load.
            UnsafeApi.copyMemory(source, destination, length);
            if (UnsafeApi.getLong(lastWord) != MARKER) {
                return true;
            }
            awaitPendingError();
            return false;
        } catch (InternalError fault) {
            return false;
        }
    }

    /** Loads a word for each operation that is marked done, and tells whether all of them were there. */
    static boolean tryTouchMarked(Burst burst, long mappingAddress) {
        try {
            long sum = 0;
            for (int i = 0; i < burst.size(); i++) {
                if (burst.isDone(i)) {
                    // A copy starts at the first word, and the check of a lease reads only the last.
                    long offset = burst.io(i).mayLease() ? burst.length(i) - Long.BYTES : 0;
                    sum += UnsafeApi.getLong(mappingAddress + burst.position(i) + offset);
                }
            }
            // Otherwise the compiler would drop the loads.
            UnsafeApi.putLong(Scratch.get().address(), sum);
            awaitPendingError();
            return true;
        } catch (InternalError fault) {
            return false;
        }
    }

    /** The JVM delivers the error on the way back from a native method, and this one is cheap. */
    private static void awaitPendingError() {
        var _ = Thread.holdsLock(GuardedCopy.class);
    }
}
