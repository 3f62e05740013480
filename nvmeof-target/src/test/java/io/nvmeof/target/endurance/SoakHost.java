package io.nvmeof.target.endurance;

import io.nvmeof.target.host.Command;
import io.nvmeof.target.host.Controller;
import io.nvmeof.target.host.HostOptions;
import io.nvmeof.target.host.Namespace;
import io.nvmeof.target.spec.Status;
import io.nvmeof.target.spec.Transport;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;

/** One host of a {@link SoakRun}. It connects, works on a region of its own, leaves in some way, and comes again. */
final class SoakHost {
    static final int REGION_BYTES = 512 * 1024;

    private static final int COMMANDS_PER_BURST = 4;
    private static final int SLICE_BYTES = REGION_BYTES / COMMANDS_PER_BURST;
    private static final int SMALL_TRANSFER_BYTES = 8 * 1024;
    private static final int LONGEST_PAUSE_MS = 500;
    private static final int MOST_BURSTS = 150;
    private static final Duration TIMEOUT = Duration.ofSeconds(5);
    /** Those of a lost connection, and the one that {@link SoakFaults} injects. */
    private static final Set<Integer> EXPECTED_FAILURES =
            Set.of(Status.HOST_PATH_ERROR, Status.HOST_ABORTED, SoakFaults.INJECTED_STATUS);

    /** What the hosts count together. */
    enum Event {
        COMMANDS,
        FAILED_COMMANDS,
        BYTES_WRITTEN,
        BYTES_VERIFIED,
        FAILED_CONNECTS,
        SHUTDOWNS,
        ABRUPT_DISCONNECTS,
        VANISHINGS,
        LOST_CONNECTIONS
    }

    private final int number;
    private final int nsid;
    private final int blockBytes;
    private final SoakRun run;
    private final SplittableRandom random;
    private final HostOptions options;
    private final Ledger ledger;
    private final MemorySegment buffer = Arena.ofAuto().allocate(REGION_BYTES, Long.BYTES);

    /** The number, from 0, gives it its transport and its region. */
    SoakHost(int number, int nsid, int blockBytes, SoakRun run, SplittableRandom random) {
        this.number = number;
        this.nsid = nsid;
        this.blockBytes = blockBytes;
        this.run = run;
        this.random = random;
        ledger = new Ledger(blockBytes, REGION_BYTES / blockBytes);
        options = HostOptions.DEFAULT
                .withHostNqn(nqnOf(number))
                .withIoQueues(2)
                .withQueueDepth(31)
                .withDigests(number % 4 == 1, number % 4 == 1)
                .withCommandTimeout(TIMEOUT)
                .withKeepAliveTimeout(TIMEOUT);
    }

    static String nqnOf(int number) {
        return "nqn.2026-01.io.example:host-" + number;
    }

    void workWhile(BooleanSupplier goesOn) throws Exception {
        while (goesOn.getAsBoolean()) {
            Thread.sleep(random.nextInt(LONGEST_PAUSE_MS));
            boolean confirmed;
            try (HostMachine machine = new HostMachine(number + 1)) {
                confirmed = visit(machine, goesOn);
            }
            // Until then the old controller may still carry out a write, so a real host waits too.
            if (!confirmed) {
                run.awaitNoController(options.hostNqn());
            }
        }
    }

    /** Reads the whole region back, which must succeed. The controller stays connected. */
    void verifyAll(HostMachine machine) throws IOException {
        Controller controller =
                connect(machine, options.withConnectTimeout(Check.PATIENCE).withKeepAliveTimeout(Check.PATIENCE));
        controller.namespace(nsid).read(lba(0), buffer.fill((byte) -1));
        verify(0, buffer);
    }

    /** Returns whether the target has confirmed a shutdown. */
    private boolean visit(HostMachine machine, BooleanSupplier goesOn) throws Exception {
        Controller controller;
        try {
            controller = connect(machine, options);
        } catch (IOException refused) {
            run.count(Event.FAILED_CONNECTS, 1);
            return false;
        }
        CompletableFuture<String> ended = controller.whenEnded();
        for (int left = random.nextInt(MOST_BURSTS); left > 0 && goesOn.getAsBoolean(); left--) {
            startBurst(controller).forEach(Runnable::run);
            Thread.sleep(random.nextInt(LONGEST_PAUSE_MS));
            if (ended.isDone()) {
                run.count(Event.LOST_CONNECTIONS, 1);
                return false;
            }
        }
        return leave(machine, controller);
    }

    private boolean leave(HostMachine machine, Controller controller) throws Exception {
        if (random.nextBoolean()) {
            run.count(Event.SHUTDOWNS, 1);
            return controller.closeAsync().join();
        }
        // Nobody looks at the outcomes, so the ledger keeps these changes as doubtful.
        var _ = startBurst(controller);
        if (random.nextInt(3) == 0 && controller.endpoint().transport() == Transport.RDMA) {
            run.count(Event.ABRUPT_DISCONNECTS, 1);
        } else {
            run.count(Event.VANISHINGS, 1);
            machine.freezeDuring(() -> run.awaitNoController(options.hostNqn()));
        }
        return false;
    }

    private Controller connect(HostMachine machine, HostOptions chosen) throws IOException {
        return machine.connect(number % 2 == 0 ? Transport.RDMA : Transport.TCP, SoakRun.NQN, chosen);
    }

    /** Each of the results waits for one command, and takes its outcome up. */
    private List<Runnable> startBurst(Controller controller) throws IOException {
        List<Runnable> outcomes = new ArrayList<>();
        for (int slice = 0; slice < COMMANDS_PER_BURST; slice++) {
            Command command = new Command();
            Runnable onSuccess = prepare(command, controller.namespace(nsid), slice);
            CompletableFuture<Command> done =
                    controller.ioQueues().get(slice % 2).executeAsync(command);
            outcomes.add(() -> takeUp(done.join(), onSuccess));
        }
        return outcomes;
    }

    /** Fills in a command on one slice of the region, and returns what follows from its success. */
    private Runnable prepare(Command command, Namespace namespace, int slice) {
        int sliceBlocks = SLICE_BYTES / blockBytes;
        int count = 1 + random.nextInt(random.nextInt(8) == 0 ? sliceBlocks : SMALL_TRANSFER_BYTES / blockBytes);
        int block = slice * sliceBlocks + random.nextInt(sliceBlocks - count + 1);
        MemorySegment data = buffer.asSlice((long) slice * SLICE_BYTES, (long) count * blockBytes);
        int percentile = random.nextInt(100);
        if (percentile < 50) {
            command.read(namespace, lba(block), data.fill((byte) -1));
            return () -> verify(block, data);
        }
        if (percentile == 50) {
            command.flush(namespace);
            return () -> {};
        }
        switch (percentile) {
            case 51 -> command.writeZeroes(namespace, lba(block), count);
            case 52 -> command.deallocate(namespace, lba(block), count);
            case 53 -> command.writeThrough(namespace, lba(block), data);
            default -> command.write(namespace, lba(block), data);
        }
        Ledger.Change change = percentile < 53 ? ledger.beginZeroing(block, count) : ledger.beginWrite(block, data);
        return () -> {
            ledger.acknowledge(change);
            run.count(Event.BYTES_WRITTEN, data.byteSize());
        };
    }

    private void takeUp(Command command, Runnable onSuccess) {
        run.count(Event.COMMANDS, 1);
        if (command.succeeded()) {
            onSuccess.run();
        } else {
            run.count(Event.FAILED_COMMANDS, 1);
            Check.that(EXPECTED_FAILURES.contains(Status.code(command.status())), "%s", command.describeOutcome());
        }
    }

    private void verify(int block, MemorySegment data) {
        List<String> faults = ledger.check(block, data);
        Check.that(faults.isEmpty(), "host %d: %s", number, faults);
        run.count(Event.BYTES_VERIFIED, data.byteSize());
    }

    private long lba(int block) {
        return (long) number * REGION_BYTES / blockBytes + block;
    }
}
