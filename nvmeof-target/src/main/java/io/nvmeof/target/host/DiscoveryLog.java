package io.nvmeof.target.host;

import io.nvmeof.target.spec.DiscoveryEntry;
import io.nvmeof.target.spec.LogPage;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.agrona.DirectBuffer;

/** Reads a discovery controller's log whole, and again if it changed meanwhile. */
final class DiscoveryLog {
    private static final int MAX_ENTRIES = 16_384;
    private static final int MAX_ATTEMPTS = 10;

    /** Four entries are the most that every controller can send at once. */
    private static final int ENTRIES_AT_ONCE = 4;

    private final Controller controller;

    DiscoveryLog(Controller controller) {
        this.controller = controller;
    }

    CompletableFuture<List<DiscoveryEntry>> read() {
        return read(MAX_ATTEMPTS);
    }

    private CompletableFuture<List<DiscoveryEntry>> read(int attemptsLeft) {
        if (attemptsLeft == 0) {
            throw Runner.failure("the discovery log of " + controller.endpoint() + " keeps changing; try again");
        }
        List<DiscoveryEntry> entries = new ArrayList<>();
        return readHeader()
                .thenCompose(before -> readEntries(before, entries)
                        .thenCompose(_ -> readHeader())
                        .thenCompose(after -> generation(after) == generation(before)
                                ? CompletableFuture.completedFuture(List.copyOf(entries))
                                : read(attemptsLeft - 1)));
    }

    private CompletableFuture<Void> readEntries(DirectBuffer header, List<DiscoveryEntry> entries) {
        long count = header.getLong(LogPage.DiscoveryHeader.ENTRY_COUNT);
        if (header.getShort(LogPage.DiscoveryHeader.RECORD_FORMAT) != 0) {
            throw Runner.failure("the discovery log of " + controller.endpoint() + " has an unknown format");
        }
        if (Long.compareUnsigned(count, MAX_ENTRIES) > 0) {
            throw Runner.failure(controller.endpoint() + " claims " + Long.toUnsignedString(count)
                    + " discovery entries; the limit is " + MAX_ENTRIES);
        }
        return Runner.forEach(Math.ceilDiv((int) count, ENTRIES_AT_ONCE), 1, _ -> {
            int wanted = Math.min(ENTRIES_AT_ONCE, (int) count - entries.size());
            long offset = LogPage.DiscoveryHeader.BYTES + (long) entries.size() * DiscoveryEntry.BYTES;
            return get(offset, wanted * DiscoveryEntry.BYTES).thenAccept(data -> {
                for (int i = 0; i < wanted; i++) {
                    entries.add(DiscoveryEntry.decode(data, i * DiscoveryEntry.BYTES));
                }
            });
        });
    }

    private CompletableFuture<DirectBuffer> readHeader() {
        return get(0, LogPage.DiscoveryHeader.BYTES);
    }

    private CompletableFuture<DirectBuffer> get(long offset, int length) {
        return controller
                .adminQueue()
                .executeAsync(new Command().getLog(LogPage.DISCOVERY, 0, offset, length))
                .thenApply(answer -> Runner.checked(answer).dataBuffer());
    }

    private static long generation(DirectBuffer header) {
        return header.getLong(LogPage.DiscoveryHeader.GENERATION);
    }
}
