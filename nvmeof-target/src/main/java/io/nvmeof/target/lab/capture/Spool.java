package io.nvmeof.target.lab.capture;

import static java.util.Objects.requireNonNull;

import io.nvmeof.target.capture.CaptureOptions;
import io.nvmeof.target.capture.CaptureStatus;
import io.nvmeof.target.capture.CaptureStatus.State;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.SeekableByteChannel;
import java.nio.file.Path;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;
import org.agrona.BufferUtil;
import org.agrona.CloseHelper;
import org.agrona.MutableDirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;
import org.agrona.concurrent.ringbuffer.ManyToOneRingBuffer;
import org.agrona.concurrent.ringbuffer.RingBufferDescriptor;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One recording: a ring that any thread fills without waiting, and the thread that empties it into the file. */
final class Spool {
    static final int RING_BYTES = 16 << 20;

    /** What {@link #claim} returns when the ring is full. */
    static final int NO_ROOM = -1;

    private static final Logger LOG = LoggerFactory.getLogger("nvmeof");
    private static final AtomicLong LAST_ID = new AtomicLong();
    private static final int ENTRY_TYPE = 1;
    private static final int ENTRIES_PER_BATCH = 64;
    private static final long IDLE_NS = TimeUnit.MILLISECONDS.toNanos(5);

    /** Before each entry lies the count of losses so far, which tells the writer where they happened. */
    private static final int PREFIX_BYTES = Long.BYTES;

    private final long id = LAST_ID.incrementAndGet();
    private final long epochOffsetNs = ChronoUnit.NANOS.between(Instant.EPOCH, Instant.now()) - System.nanoTime();
    private final ManyToOneRingBuffer ring = new ManyToOneRingBuffer(
            new UnsafeBuffer(ByteBuffer.allocateDirect(RING_BYTES + RingBufferDescriptor.TRAILER_LENGTH)));
    private final AtomicLong lost = new AtomicLong();
    private final CompletableFuture<CaptureStatus> ended = new CompletableFuture<>();
    private final UnsafeBuffer entry = new UnsafeBuffer();
    private final FileKind kind;
    private final Path path;
    private final CaptureOptions options;
    private final BoundedFile file;
    private final Format format;
    private volatile boolean open = true;
    private long lostAndRecorded;

    private Spool(FileKind kind, Path path, CaptureOptions options, BoundedFile file, Format format) {
        this.kind = kind;
        this.path = path;
        this.options = options;
        this.file = file;
        this.format = format;
    }

    static Spool start(FileKind kind, Path path, CaptureOptions options, Function<BoundedFile, Format> formats)
            throws IOException {
        return start(kind, path, kind.create(path), options, formats);
    }

    /** Takes over the channel. The file is valid when this returns. The caller must {@link #free} the spool. */
    static Spool start(
            FileKind kind,
            Path path,
            SeekableByteChannel channel,
            CaptureOptions options,
            Function<BoundedFile, Format> formats)
            throws IOException {
        List<AutoCloseable> toUndo = new ArrayList<>(List.of(channel));
        try {
            BoundedFile file = new BoundedFile(channel, options.limitBytes());
            toUndo.add(file);
            Spool spool = new Spool(kind, path, options, file, formats.apply(file));
            toUndo.add(spool::free);
            spool.format.begin();
            file.flush();
            Thread.ofPlatform().name("nvmeof-" + kind.noun()).daemon().start(spool::run);
            toUndo.clear();
            return spool;
        } catch (IOException failure) {
            throw kind.cannotWrite(path, failure);
        } catch (OutOfMemoryError failure) {
            throw new IOException("there is no memory for a " + kind.noun() + ": " + failure.getMessage(), failure);
        } finally {
            CloseHelper.quietCloseAll(toUndo);
        }
    }

    /** Tells recordings apart without keeping their rings alive. Never zero. */
    long id() {
        return id;
    }

    CaptureOptions options() {
        return options;
    }

    /** Whether it takes entries. */
    boolean isOpen() {
        return open;
    }

    long epochNs() {
        return epochOffsetNs + System.nanoTime();
    }

    /** Returns where in {@link #buffer} to put an entry, which must then be committed; or counts a loss. */
    int claim(int bytes) {
        int index = ring.tryClaim(ENTRY_TYPE, PREFIX_BYTES + bytes);
        if (index < 0) {
            countLoss();
            return NO_ROOM;
        }
        ring.buffer().putLong(index, lost.get());
        return index + PREFIX_BYTES;
    }

    MutableDirectBuffer buffer() {
        return ring.buffer();
    }

    void commit(int claimed) {
        ring.commit(claimed - PREFIX_BYTES);
    }

    void countLoss() {
        lost.incrementAndGet();
    }

    /** For a lone producer in virtual time, which can wait for the disk without any harm, and so loses nothing. */
    void awaitRoom() {
        while (open && ring.size() > RING_BYTES / 2) {
            LockSupport.parkNanos(IDLE_NS);
        }
    }

    /** Takes no more entries, and waits until the file has those that it took. */
    CaptureStatus stop() {
        open = false;
        return ended.join();
    }

    /**
     * Gives back the ring, since a target makes too little garbage to count on a collection. Call it only after the
     * end, and once no producer can still be acting on an earlier {@link #isOpen}.
     */
    void free() {
        BufferUtil.free(ring.buffer());
    }

    CompletableFuture<CaptureStatus> whenEnded() {
        return ended;
    }

    CaptureStatus status() {
        return ended.getNow(statusIn(State.RUNNING, null));
    }

    private CaptureStatus statusIn(State state, @Nullable String failure) {
        BoundedFile.Extent written = file.written();
        return new CaptureStatus(state, path, written.bytes(), written.records(), lost.get(), options, failure);
    }

    private void run() {
        String failure = null;
        try (file) {
            drain();
            open = false;
            format.end(epochNs(), lost.get(), file.isFull());
        } catch (IOException refused) {
            failure = kind.cannotWrite(path, refused).getMessage();
        } catch (RuntimeException bug) {
            LOG.error("internal error in the {}", kind.noun(), bug);
            failure = "the " + kind.noun() + " met an internal error";
        } finally {
            open = false;
            State state = file.isFull() ? State.LIMIT_REACHED : State.STOPPED;
            ended.complete(statusIn(failure == null ? state : State.FAILED, failure));
        }
    }

    private void drain() throws IOException {
        // An entry that has been claimed counts in the size, and is committed a moment later.
        while (!file.isFull() && (open || ring.size() > 0)) {
            long before = ring.consumerPosition();
            try {
                ring.read(this::onEntry, ENTRIES_PER_BATCH);
            } catch (UncheckedIOException failure) {
                throw requireNonNull(failure.getCause());
            }
            if (ring.consumerPosition() == before) {
                format.onIdle(epochNs());
                file.flush();
                LockSupport.parkNanos(IDLE_NS);
            }
        }
    }

    @SuppressWarnings("UnusedVariable") // The ring's handlers are told a type, and there is only one.
    private void onEntry(int type, MutableDirectBuffer buffer, int index, int bytes) {
        long lostBefore = Math.max(0, buffer.getLong(index) - lostAndRecorded);
        lostAndRecorded += lostBefore;
        entry.wrap(buffer, index + PREFIX_BYTES, bytes - PREFIX_BYTES);
        try {
            format.write(entry, lostBefore);
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }
}
