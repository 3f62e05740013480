package io.nvmeof.target.app.runtime;

import static org.assertj.core.api.Assertions.assertThat;

import io.nvmeof.block.Images;
import io.nvmeof.block.api.BlockDevice;
import io.nvmeof.block.api.BlockIo;
import io.nvmeof.rdma.Counter;
import io.nvmeof.rdma.Gid;
import io.nvmeof.rdma.PathMtu;
import io.nvmeof.rdma.cm.ConnectionManager;
import io.nvmeof.rdma.engine.DeviceOptions;
import io.nvmeof.rdma.engine.SoftDevice;
import io.nvmeof.rdma.link.Link;
import io.nvmeof.rdma.link.simulated.Impairments;
import io.nvmeof.rdma.link.simulated.SimulatedNetwork;
import io.nvmeof.rdma.loop.Loop;
import io.nvmeof.rdma.loop.VirtualTime;
import io.nvmeof.rdma.verbs.RdmaDevice;
import io.nvmeof.rdma.wire.Psn;
import io.nvmeof.target.host.Command;
import io.nvmeof.target.host.CommandQueue;
import io.nvmeof.target.host.Controller;
import io.nvmeof.target.host.HostOptions;
import io.nvmeof.target.host.Initiator;
import io.nvmeof.target.host.Namespace;
import io.nvmeof.target.server.LoopTarget;
import io.nvmeof.target.spec.Endpoint;
import io.nvmeof.target.spec.IoOpcode;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.time.Duration;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;

/** One seeded run of initiator and target over a faulty network, checked against a model of the disk. */
final class Simulation {
    private static final String NQN = "nqn.2026-01.io.example:simulation";
    private static final int BLOCK_BYTES = 512;
    private static final int BLOCKS = 512;
    private static final int MAX_BLOCKS = 48;
    private static final int COMMANDS = 40;
    private static final double MAX_FAULT_RATE = 0.1;
    private static final Duration PATIENCE = Duration.ofMinutes(10);

    private final VirtualTime time = new VirtualTime();
    private final SplittableRandom random;
    private final SimulatedNetwork network;
    private final Arena arena;
    private final MemorySegment model;
    private final BitSet busyBlocks = new BitSet();
    private final int[] completions = new int[COMMANDS];
    private final List<RdmaDevice> devices = new ArrayList<>();
    private Controller controller;
    private Namespace namespace;
    private int issued;
    private int completed;

    private Simulation(long seed, Arena arena) {
        this.arena = arena;
        random = new SplittableRandom(seed);
        network = new SimulatedNetwork(time, random.nextLong());
        model = arena.allocate((long) BLOCKS * BLOCK_BYTES);
    }

    /** Returns how many packets were resent, and throws if anything is wrong. */
    static long run(long seed) throws IOException {
        try (Arena arena = Arena.ofConfined();
                BlockDevice disk = Images.memory((long) BLOCKS * BLOCK_BYTES, BLOCK_BYTES)) {
            return new Simulation(seed, arena).run(disk);
        }
    }

    private long run(BlockDevice disk) throws IOException {
        Impairments faults = Impairments.NONE
                .withLoss(random.nextDouble(MAX_FAULT_RATE))
                .withDuplication(random.nextDouble(MAX_FAULT_RATE))
                .withReordering(random.nextDouble(MAX_FAULT_RATE))
                .withCorruption(random.nextDouble(MAX_FAULT_RATE));
        network.impair(faults);
        ConnectionManager targetSide = newNode("192.0.2.1");
        LoopTarget target = new LoopTarget(targetSide.device().loop());
        target.addSubsystem(NQN, List.of(disk));
        Endpoint endpoint = target.listen(targetSide, Endpoint.DEFAULT_PORT);
        Initiator initiator = Initiator.on(newNode("192.0.2.2"), time);
        controller = initiator.connect(endpoint, NQN, hostOptions());
        namespace = controller.namespace(1);

        if (random.nextInt(8) == 0) {
            // Long enough to break every connection that is in use, so that the host reconnects and resubmits.
            time.schedule(random.nextLong(500_000), () -> network.impair(faults.withLoss(1)));
            time.schedule(Duration.ofSeconds(8).toNanos(), () -> network.impair(faults));
        }
        int depth = random.nextInt(1, 9);
        IntStream.range(0, depth).forEach(_ -> controller.loop().execute(this::issue));
        assertThat(time.runUntil(() -> completed == COMMANDS, PATIENCE))
                .as("all commands complete")
                .isTrue();
        assertThat(contentOf(disk).mismatch(model))
                .as("first byte of the disk that differs")
                .isEqualTo(-1);

        initiator.close();
        time.runFor(PATIENCE);
        assertThat(completions).as("completions of each command").containsOnly(1);
        assertThat(target.bufferBytesInUse())
                .as("bytes of buffers not returned")
                .isZero();
        assertThat(target.queueCount()).as("queues not freed").isZero();
        assertThat(target.close()).isCompleted();
        return devices.stream()
                .mapToLong(device -> device.counters().get(Counter.PACKETS_RETRANSMITTED))
                .sum();
    }

    private HostOptions hostOptions() {
        return HostOptions.DEFAULT
                .withIoQueues(random.nextInt(1, 4))
                .withQueueDepth(random.nextInt(1, 9))
                .withMaxPathMtu(PathMtu.ofCode(random.nextInt(1, 6)).orElseThrow())
                .withConnectTimeout(Duration.ofSeconds(25))
                .withKeepAliveTimeout(Duration.ofSeconds(60));
    }

    /** Every connection starts a few packets before its PSNs wrap. */
    private ConnectionManager newNode(String address) {
        Loop loop = time.newLoop();
        int windowBytes = random.nextBoolean() ? Link.NO_WINDOW : random.nextInt(8192, 200_000);
        Link link = network.attach(loop, Gid.parse(address), windowBytes);
        devices.add(SoftDevice.open(loop, link, DeviceOptions.defaults().withSeed(random.nextLong())));
        return new ConnectionManager(devices.getLast(), random.split(), () -> Psn.MASK - random.nextInt(30));
    }

    /** Commands in flight never overlap, so the model can change as each is issued. */
    private void issue() {
        if (issued == COMMANDS) {
            return;
        }
        int number = issued++;
        int first = busyBlocks.nextClearBit(random.nextInt(BLOCKS));
        int start = first < BLOCKS ? first : busyBlocks.nextClearBit(0);
        int limit = busyBlocks.nextSetBit(start) < 0 ? BLOCKS : busyBlocks.nextSetBit(start);
        int count = Math.min(random.nextInt(1, random.nextBoolean() ? 9 : MAX_BLOCKS + 1), limit - start);
        busyBlocks.set(start, start + count);
        MemorySegment modelled = model.asSlice((long) start * BLOCK_BYTES, (long) count * BLOCK_BYTES);
        CommandQueue queue =
                controller.ioQueues().get(random.nextInt(controller.ioQueues().size()));
        queue.submit(pickCommand(start, count, modelled), command -> {
            completions[number]++;
            completed++;
            assertThat(command.succeeded()).as(command::describeOutcome).isTrue();
            if (command.sqe().opcode() == IoOpcode.READ) {
                assertThat(command.data().mismatch(modelled))
                        .as("first byte that was read wrong")
                        .isEqualTo(-1);
            }
            busyBlocks.clear(start, start + count);
            issue();
        });
    }

    private Command pickCommand(int start, int count, MemorySegment modelled) {
        Command command = new Command();
        MemorySegment data = arena.allocate(modelled.byteSize(), Long.BYTES);
        for (long offset = 0; offset < data.byteSize(); offset += Long.BYTES) {
            data.set(ValueLayout.JAVA_LONG, offset, random.nextLong());
        }
        return switch (random.nextInt(12)) {
            case 0 -> command.flush(namespace);
            case 1 -> command.compare(namespace, start, data.copyFrom(modelled));
            case 2 -> {
                modelled.fill((byte) 0);
                yield random.nextBoolean()
                        ? command.writeZeroes(namespace, start, count)
                        : command.deallocate(namespace, start, count);
            }
            case 3, 4, 5, 6 -> command.read(namespace, start, data);
            default -> {
                modelled.copyFrom(data);
                yield command.write(namespace, start, data);
            }
        };
    }

    private MemorySegment contentOf(BlockDevice disk) {
        MemorySegment content = arena.allocate(model.byteSize());
        assertThat(disk.openChannel(() -> {}).submit(new BlockIo().read(0, BLOCKS, content, 0)))
                .isTrue();
        return content;
    }
}
