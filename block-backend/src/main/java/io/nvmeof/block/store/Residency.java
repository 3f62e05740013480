package io.nvmeof.block.store;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.nvmeof.block.system.Errno;
import io.nvmeof.block.system.Scratch;
import io.nvmeof.block.system.Syscall;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLongArray;
import org.agrona.BitUtil;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Remembers, for about a second, which pages of a mapping were in memory, so that most reads need no system call. It is
 * a hint: a page that has been evicted since costs its reader one wait for the disk.
 *
 * <p>A direct-mapped table holds one word for each group of 32 pages, so threads share it without a lock:
 *
 * <pre>| when it was asked (12 bits) | which group has this slot (20 bits) | a bit for each page (32 bits) |</pre>
 */
final class Residency {
    private static final Logger LOG = LoggerFactory.getLogger(Residency.class);
    private static final AtomicBoolean WARNED = new AtomicBoolean();

    private static final int GROUP_SHIFT = 5;
    private static final int GROUP_PAGES = 1 << GROUP_SHIFT;
    private static final int PAGE_SHIFT = Integer.numberOfTrailingZeros(Pages.PAGE_BYTES);
    private static final int MAX_SLOTS_SHIFT = 17;
    private static final int TAG_BITS = 20;
    private static final int TAG_MASK = (1 << TAG_BITS) - 1;
    /** 2^30 ns are about a second. */
    private static final int PERIOD_SHIFT = 30;

    private final long address;
    private final long pageCount;
    private final AtomicLongArray slots;
    private final int slotMask;

    Residency(MemorySegment mapping) {
        address = mapping.address();
        pageCount = Math.ceilDiv(mapping.byteSize(), Pages.PAGE_BYTES);
        long groups = Math.ceilDiv(pageCount, GROUP_PAGES);
        slots = new AtomicLongArray(BitUtil.findNextPositivePowerOfTwo((int) Math.min(groups, 1 << MAX_SLOTS_SHIFT)));
        slotMask = slots.length() - 1;
    }

    boolean covers(long position, long length, long nowNs) {
        long lastPage = (position + length - 1) >>> PAGE_SHIFT;
        long page = position >>> PAGE_SHIFT;
        while (page <= lastPage) {
            int first = (int) (page & (GROUP_PAGES - 1));
            int count = (int) Math.min(GROUP_PAGES - first, lastPage - page + 1);
            if (!groupHas(page >>> GROUP_SHIFT, ((1L << count) - 1) << first, nowNs)) {
                return false;
            }
            page += count;
        }
        return true;
    }

    /** Drops what is known about a range whose pages have left memory. */
    void forget(long position, long length) {
        long firstGroup = position >>> (PAGE_SHIFT + GROUP_SHIFT);
        long lastGroup = Math.min((position + length - 1) >>> (PAGE_SHIFT + GROUP_SHIFT), firstGroup + slotMask);
        for (long group = firstGroup; group <= lastGroup; group++) {
            slots.setOpaque((int) (group & slotMask), 0);
        }
    }

    private boolean groupHas(long group, long wantedPages, long nowNs) {
        long stamp = ((nowNs >>> PERIOD_SHIFT) << TAG_BITS) | ((group >>> MAX_SLOTS_SHIFT) & TAG_MASK);
        int slot = (int) (group & slotMask);
        long word = slots.getOpaque(slot);
        if ((int) (word >>> GROUP_PAGES) != (int) stamp || (word & wantedPages) != wantedPages) {
            word = (stamp << GROUP_PAGES) | askKernel(group);
            slots.setOpaque(slot, word);
        }
        return (word & wantedPages) == wantedPages;
    }

    private long askKernel(long group) {
        long firstPage = group << GROUP_SHIFT;
        long pages = Math.min(GROUP_PAGES, pageCount - firstPage);
        MemorySegment answer = Scratch.get();
        long result = Syscall.MINCORE.call(address + (firstPage << PAGE_SHIFT), pages << PAGE_SHIFT, answer.address());
        if (result < 0) {
            if (Errno.meansForbidden((int) -result) && !WARNED.getAndSet(true)) {
                LOG.warn("mincore is not allowed here, so mapped images are slower; allow it, as with"
                        + " SystemCallFilter=mincore");
            }
            return 0;
        }
        long resident = 0;
        for (int page = 0; page < pages; page++) {
            resident |= (answer.get(JAVA_BYTE, page) & 1L) << page;
        }
        return resident;
    }
}
