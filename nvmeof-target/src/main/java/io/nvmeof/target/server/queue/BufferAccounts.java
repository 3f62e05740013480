package io.nvmeof.target.server.queue;

import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A reactor's buffer pool, the accounts that draw on it, and the turns in which those with parked requests are served.
 */
final class BufferAccounts {
    private final BufferPool pool;
    private final Map<Object, BufferAccount> accounts = new HashMap<>();
    private final ArrayDeque<BufferAccount> waiting = new ArrayDeque<>();
    private boolean worthRetrying;

    BufferAccounts(long bytes) {
        pool = new BufferPool(bytes);
    }

    BufferPool pool() {
        return pool;
    }

    /** The account of an address, given null, or else of a controller at the address with that account. */
    BufferAccount join(Object holder, @Nullable BufferAccount ofAddress) {
        BufferAccount account = accounts.computeIfAbsent(holder, _ -> new BufferAccount(this, ofAddress));
        account.addQueue();
        return account;
    }

    void leave(Object holder) {
        accounts.computeIfPresent(holder, (_, account) -> account.removeQueue() ? null : account);
    }

    boolean hasWaiters() {
        return !waiting.isEmpty();
    }

    boolean isAnyStarved() {
        return waiting.stream().anyMatch(BufferAccount::isStarved);
    }

    void retryLater(BufferAccount account) {
        worthRetrying = true;
        if (!waiting.contains(account)) {
            waiting.add(account);
        }
    }

    void give(int offset, ChunkShare share) {
        pool.give(offset, share);
        worthRetrying = true;
    }

    /** Goes round the waiting accounts, one request each, until none can be served. Returns how many were. */
    int resumeParked() {
        if (!worthRetrying) {
            return 0;
        }
        worthRetrying = false;
        int resumed = 0;
        int refusedInARow = 0;
        while (refusedInARow < waiting.size()) {
            BufferAccount account = waiting.remove();
            if (account.resumeOne()) {
                resumed++;
                refusedInARow = 0;
            } else if (account.hasWaiters()) {
                refusedInARow++;
            }
            if (account.hasWaiters()) {
                waiting.add(account);
            }
        }
        return resumed;
    }

    /** Whether {@link #resumeParked} may have something to do. */
    boolean isRetryDue() {
        return worthRetrying && hasWaiters();
    }
}
