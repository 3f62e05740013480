package io.nvmeof.block.store;

import io.nvmeof.block.api.Lease;
import io.nvmeof.block.system.Scratch;
import io.nvmeof.block.system.StoreException;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicLong;
import org.agrona.UnsafeApi;

/**
 * Remembers the CRC-32 of each KiB of a disk that has been sent, so that it can be sent again without being read. All
 * disks share one direct-mapped table, of one word for each piece, which threads use without a lock:
 *
 * <pre>| which piece of which disk has this slot (32 bits) | its CRC-32 (32 bits) |</pre>
 *
 * <p>Checksums are read and learnt under a lease, and forgotten by a change, so the two never meet. A wrong one, as
 * after another program has changed the file, costs a packet that its receiver drops.
 */
public final class PageChecksums {
    /** 32 MiB, for 4 GiB of disks. */
    private static final int SLOTS_SHIFT = 22;

    private static final long SLOT_MASK = (1L << SLOTS_SHIFT) - 1;
    private static final int PIECE_SHIFT = Integer.numberOfTrailingZeros(Lease.CHECKSUM_BYTES);

    /** Forgetting more than this, piece by piece, would take too long. */
    private static final long LONGEST_FORGOTTEN_BYTES = 64L << 20;

    /** Disks lie end to end in the table, so they share no slot until it is full. */
    private static final AtomicLong NEXT_START = new AtomicLong();

    private final long start;

    /** Part of every tag, so a new one forgets the whole disk. */
    private volatile int salt = newSalt();

    private volatile boolean hasLearnt;

    public PageChecksums(long sizeBytes) {
        start = NEXT_START.getAndAdd(Pages.roundUp(sizeBytes) >>> PIECE_SHIFT);
    }

    /** The checksum of the piece at this position, or {@link Lease#NO_CHECKSUM}. */
    public long get(long position) {
        if (!hasLearnt) {
            return Lease.NO_CHECKSUM;
        }
        long piece = pieceAt(position);
        long word = UnsafeApi.getLongVolatile(null, slotOf(piece));
        return (int) (word >>> Integer.SIZE) == tagOf(piece) ? Integer.toUnsignedLong((int) word) : Lease.NO_CHECKSUM;
    }

    /** Has the CPU fetch the checksums of these reads together, where each packet would wait for its own. */
    public void prefetch(Burst reads) {
        if (!hasLearnt) {
            return;
        }
        long sum = 0;
        for (int i = 0; i < reads.size(); i++) {
            sum += UnsafeApi.getLong(slotOf(pieceAt(reads.position(i))));
        }
        // Otherwise the compiler would drop the loads.
        UnsafeApi.putLong(Scratch.get().address(), sum);
    }

    public void learn(long position, int checksum) {
        long known = get(position);
        if (known != Lease.NO_CHECKSUM && (int) known != checksum) {
            // Another program has changed the file, and probably not only here.
            salt = newSalt();
        }
        if (!hasLearnt) {
            hasLearnt = true;
        }
        long piece = pieceAt(position);
        UnsafeApi.putLongRelease(
                null, slotOf(piece), (long) tagOf(piece) << Integer.SIZE | Integer.toUnsignedLong(checksum));
    }

    public void forget(long position, long length) {
        if (!hasLearnt) {
            return;
        }
        if (length > LONGEST_FORGOTTEN_BYTES) {
            salt = newSalt();
            return;
        }
        for (long at = position & -Lease.CHECKSUM_BYTES; at < position + length; at += Lease.CHECKSUM_BYTES) {
            // Storing only where there is something keeps the table's unused pages uncommitted.
            if (get(at) != Lease.NO_CHECKSUM) {
                UnsafeApi.putLongRelease(null, slotOf(pieceAt(at)), 0);
            }
        }
    }

    private long pieceAt(long position) {
        return start + (position >>> PIECE_SHIFT);
    }

    private int tagOf(long piece) {
        return salt + (int) (piece >>> SLOTS_SHIFT);
    }

    private static long slotOf(long piece) {
        return Table.ADDRESS + (piece & SLOT_MASK) * Long.BYTES;
    }

    private static int newSalt() {
        return ThreadLocalRandom.current().nextInt();
    }

    /** Allocated when the first checksum is learnt, and committed page by page. */
    private static final class Table {
        private static final Pages PAGES = allocate();
        static final long ADDRESS = PAGES.memory().address();

        private static Pages allocate() {
            try {
                long bytes = (long) Long.BYTES << SLOTS_SHIFT;
                Pages pages = Pages.allocate(bytes);
                pages.advise(Pages.MADV_HUGEPAGE, 0, bytes);
                return pages;
            } catch (StoreException e) {
                throw new IllegalStateException("no address space is left for the checksums of pages", e);
            }
        }
    }
}
