package io.nvmeof.target.lab.capture;

import static java.util.Objects.requireNonNull;

import io.nvmeof.rdma.loop.SideThreads;
import io.nvmeof.target.capture.Capture;
import io.nvmeof.target.capture.CaptureOptions;
import io.nvmeof.target.capture.CaptureStatus;
import io.nvmeof.target.capture.CaptureStatus.State;
import io.nvmeof.target.spec.Printable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A running target's recordings of one kind, one after another. */
final class LiveCapture implements Capture {
    private static final Logger LOG = LoggerFactory.getLogger("nvmeof");

    private final FileKind kind;
    private final Producers producers;
    private final BiFunction<BoundedFile, CaptureOptions, Format> formats;
    private volatile @Nullable Spool active;
    private volatile CaptureStatus last =
            new CaptureStatus(State.NEVER_STARTED, null, 0, 0, 0, CaptureOptions.DEFAULT, null);
    private CompletableFuture<Void> finished = CompletableFuture.completedFuture(null);
    private boolean closed;

    LiveCapture(FileKind kind, Producers producers, BiFunction<BoundedFile, CaptureOptions, Format> formats) {
        this.kind = kind;
        this.producers = producers;
        this.formats = formats;
    }

    /** Null while nothing is recorded. */
    @Nullable
    Spool active() {
        Spool spool = active;
        return spool != null && spool.isOpen() ? spool : null;
    }

    @Override
    public synchronized void start(Path file, CaptureOptions options) throws IOException {
        if (closed) {
            throw new IOException("the target has stopped");
        }
        if (active() != null) {
            throw new IOException("a " + kind.noun() + " is running already; stop it first");
        }
        finished.join();
        Spool spool = Spool.start(kind, file.toAbsolutePath(), options, into -> formats.apply(into, options));
        LOG.info("writing a {} of at most {} bytes to {}", kind.noun(), options.limitBytes(), nameOf(spool.status()));
        active = spool;
        finished = spool.whenEnded().thenAccept(this::onEnded);
        // On a thread of its own, since unmapping the ring would hold up a reactor.
        Executor freeing = new SideThreads("nvmeof-" + kind.noun());
        var _ = spool.whenEnded().thenCompose(_ -> producers.nextTurn()).thenRunAsync(spool::free, freeing);
    }

    @Override
    public CaptureStatus stop() {
        // A reply is recorded after it is sent, so the caller may have one that the spool still lacks.
        if (active() != null) {
            producers.awaitTurn();
        }
        return finish();
    }

    @Override
    public CaptureStatus status() {
        Spool spool = active;
        return spool == null ? last : spool.status();
    }

    synchronized void close() {
        closed = true;
        finish();
    }

    private synchronized CaptureStatus finish() {
        Spool spool = active;
        if (spool != null) {
            spool.stop();
        }
        finished.join();
        return last;
    }

    private void onEnded(CaptureStatus status) {
        last = status;
        active = null;
        String contents = nameOf(status) + " has " + status.records() + " " + kind.recordsNoun()
                + (status.lost() == 0 ? "" : ", and lacks " + status.lost() + " since the disk fell behind");
        switch (status.state()) {
            case FAILED -> LOG.error("{}; {}", Printable.of(requireNonNull(status.failure())), contents);
            case LIMIT_REACHED -> LOG.warn("the {} has ended at its size limit; {}", kind.noun(), contents);
            default -> LOG.info("the {} has been stopped; {}", kind.noun(), contents);
        }
    }

    private static String nameOf(CaptureStatus status) {
        return Printable.of(String.valueOf(status.file()));
    }
}
