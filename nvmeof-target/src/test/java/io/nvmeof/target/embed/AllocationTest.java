package io.nvmeof.target.embed;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.management.ThreadMXBean;
import io.nvmeof.block.ImageOptions;
import io.nvmeof.rdma.loop.Loop;
import io.nvmeof.target.host.Command;
import io.nvmeof.target.host.CommandQueue;
import io.nvmeof.target.host.Controller;
import io.nvmeof.target.host.Namespace;
import io.nvmeof.target.spec.Transport;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Counts the bytes that a target's threads allocate for writes and reads. */
class AllocationTest {
    private static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    private static final int DISK_BYTES = 1 << 20;
    private static final int BLOCK_BYTES = 512;
    private static final int COMMANDS_PER_ROUND = 2000;
    private static final int DEPTH = 32;

    /** Room for timers. It is half of what the smallest object would take, if one kind of command in four made it. */
    private static final int STRAY_BYTES = 2 * COMMANDS_PER_ROUND;

    /** The compiler needs about fifty. */
    private static final int MOST_ROUNDS = 500;

    private static final Duration PATIENCE = Duration.ofSeconds(60);

    @TempDir
    Path folder;

    /** With no transport, the host is on the in-process link. */
    @ParameterizedTest(name = "{0} over {1}")
    @CsvSource({"memory,", "memory, RDMA", "memory, TCP", "mapped,", "mapped, RDMA", "mapped, TCP"})
    void readsAndWritesAllocateNothing(String backend, Transport transport) throws Exception {
        try (EmbeddedTarget target = start(backend, transport)) {
            Controller controller = target.connect();
            Workload workload = new Workload(controller);
            // On the in-process link, the host runs on the target's thread, and is counted too.
            List<Thread> hostThreads = transport == null
                    ? List.of(Thread.currentThread())
                    : List.of(Thread.currentThread(), threadOf(controller.loop()));
            // Calls into the kernel allocate until they are compiled, so the first rounds may be over the limit.
            int rounds = 0;
            long allocated;
            do {
                long before = allocatedByAllBut(hostThreads);
                workload.runRound();
                allocated = allocatedByAllBut(hostThreads) - before;
            } while (allocated > STRAY_BYTES && ++rounds < MOST_ROUNDS);

            assertThat(allocated)
                    .as("bytes allocated for %d commands", COMMANDS_PER_ROUND)
                    .isLessThanOrEqualTo(STRAY_BYTES);
        }
    }

    private EmbeddedTarget start(String backend, Transport transport) throws IOException {
        TargetBuilder builder = EmbeddedTarget.builder();
        if (backend.equals("memory")) {
            builder.memory(DISK_BYTES);
        } else {
            builder.file(
                    folder.resolve("disk.img"),
                    ImageOptions.defaults()
                            .withBackend(ImageOptions.Backend.MAPPED)
                            .withSizeBytes(DISK_BYTES));
        }
        if (transport != null) {
            builder.listen(transport);
        }
        return builder.start();
    }

    private static Thread threadOf(Loop loop) {
        return CompletableFuture.supplyAsync(Thread::currentThread, loop).join();
    }

    private static long allocatedByAllBut(List<Thread> excepted) {
        assertThat(THREADS.isThreadAllocatedMemoryEnabled()).isTrue();
        long bytes = THREADS.getTotalThreadAllocatedBytes();
        for (Thread thread : excepted) {
            bytes -= THREADS.getThreadAllocatedBytes(thread.threadId());
        }
        return bytes;
    }

    /** Small and large writes and reads in turn. Unlike the host's blocking calls, it allocates nothing itself. */
    private static final class Workload implements Command.Callback {
        /** One block is written in the capsule. The larger size is fetched, and takes several packets. */
        private final MemorySegment small = Arena.ofAuto().allocate(BLOCK_BYTES);

        private final MemorySegment large = Arena.ofAuto().allocate(32 << 10);
        private final List<Command> commands =
                Stream.generate(Command::new).limit(DEPTH).toList();
        private final Semaphore ended = new Semaphore(0);
        private final Loop loop;
        private final CommandQueue queue;
        private final Namespace disk;
        private int sent;

        Workload(Controller controller) throws IOException {
            loop = controller.loop();
            queue = controller.ioQueues().getFirst();
            disk = controller.namespace(1);
        }

        void runRound() throws IOException, InterruptedException {
            sent = 0;
            loop.execute(() -> commands.forEach(this::send));
            assertThat(ended.tryAcquire(DEPTH, PATIENCE.toSeconds(), TimeUnit.SECONDS))
                    .isTrue();
            for (Command command : commands) {
                command.check();
            }
        }

        @Override
        public void onComplete(Command command) {
            if (command.succeeded() && sent < COMMANDS_PER_ROUND) {
                send(command);
            } else {
                ended.release();
            }
        }

        private void send(Command command) {
            switch (sent++ % 4) {
                case 0 -> command.write(disk, 0, small);
                case 1 -> command.read(disk, 0, small);
                case 2 -> command.write(disk, 0, large);
                default -> command.read(disk, 0, large);
            }
            queue.submit(command, this);
        }
    }
}
