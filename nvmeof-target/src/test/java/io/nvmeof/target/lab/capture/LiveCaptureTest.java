package io.nvmeof.target.lab.capture;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import io.nvmeof.rdma.link.Direction;
import io.nvmeof.rdma.link.Frame;
import io.nvmeof.rdma.loop.Reactor;
import io.nvmeof.target.capture.CaptureOptions;
import io.nvmeof.target.capture.CaptureStatus;
import java.io.IOException;
import java.lang.management.BufferPoolMXBean;
import java.lang.management.ManagementFactory;
import java.lang.ref.Reference;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** How a recording ends while a reactor is in the middle of a turn, and what it leaves behind. */
@Timeout(value = 30, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class LiveCaptureTest {
    private final Reactor reactor = Reactor.start("test-reactor");
    private final Producers producers = new Producers();
    private final LiveCapture capture = new LiveCapture(
            FileKind.CAPTURE,
            producers,
            (file, options) -> new PacketFormat(file, List.of("test"), options.snapBytes()));
    private final CompletableFuture<Runnable> restOfTurn = new CompletableFuture<>();

    @BeforeEach
    void start(@TempDir Path folder) throws IOException {
        producers.add(reactor);
        capture.start(folder.resolve("a.pcapng"));
    }

    @AfterEach
    void close() {
        restOfTurn.complete(() -> {});
        reactor.close();
        producers.onGone();
        capture.close();
    }

    @Test
    void stoppingWaitsForWhatAReactorIsAboutToRecord() throws Exception {
        stallReactor();
        FutureTask<CaptureStatus> stopped = beginToStop();
        restOfTurn.complete(() -> record(capture.active()));
        assertThat(stopped.get().records()).isOne();
    }

    @Test
    void aReactorMayStopItWhileAnotherThreadWaitsToDoSo() throws Exception {
        stallReactor();
        FutureTask<CaptureStatus> stopped = beginToStop();
        restOfTurn.complete(capture::stop);
        assertThat(stopped.get().state()).isEqualTo(CaptureStatus.State.STOPPED);
    }

    @Test
    void stoppingEndsWhileTheTargetCloses() throws Exception {
        reactor.close();
        FutureTask<CaptureStatus> stopped = beginToStop();
        producers.onGone();
        assertThat(stopped.get().state()).isEqualTo(CaptureStatus.State.STOPPED);
    }

    @Test
    void theRingIsFreedOnlyAfterTheTurnThatMayStillUseIt() {
        Spool spool = capture.active();
        long runningBytes = directBytes();
        stallReactor();
        spool.stop();
        long stoppedBytes = directBytes();
        assertThat(stoppedBytes).isLessThan(runningBytes);

        restOfTurn.complete(() -> record(spool));
        try {
            spinUntil(() -> directBytes() <= stoppedBytes - Spool.RING_BYTES / 2);
        } finally {
            Reference.reachabilityFence(spool);
        }
    }

    @Test
    void aLackOfMemoryIsNamedAndClosesTheFile() {
        FakeDisk disk = new FakeDisk(Integer.MAX_VALUE);
        assertThatIOException()
                .isThrownBy(() -> Spool.start(FileKind.TRACE, Path.of("a.jsonl"), disk, CaptureOptions.DEFAULT, _ -> {
                    throw new OutOfMemoryError("none is left");
                }))
                .withMessage("there is no memory for a trace: none is left");
        assertThat(disk.isOpen()).isFalse();
    }

    private void stallReactor() {
        reactor.execute(() -> restOfTurn.join().run());
    }

    /** Returns once the stop is waiting, or is over. */
    private FutureTask<CaptureStatus> beginToStop() {
        FutureTask<CaptureStatus> stopped = new FutureTask<>(capture::stop);
        Thread thread = Thread.ofPlatform().daemon().start(stopped);
        spinUntil(() -> stopped.isDone() || thread.getState() == Thread.State.WAITING);
        return stopped;
    }

    private static void record(Spool spool) {
        PacketEntry.put(spool, new PacketEntry.Place(0, Carrier.NOTE), new Frame(), Direction.OUT, 0, "late");
    }

    private static void spinUntil(BooleanSupplier condition) {
        while (!condition.getAsBoolean() && !Thread.currentThread().isInterrupted()) {
            Thread.onSpinWait();
        }
    }

    private static long directBytes() {
        return ManagementFactory.getPlatformMXBeans(BufferPoolMXBean.class).stream()
                .filter(pool -> pool.getName().equals("direct"))
                .mapToLong(BufferPoolMXBean::getMemoryUsed)
                .sum();
    }
}
