package io.nvmeof.benchmarks;

import io.nvmeof.block.api.BlockDevice;
import io.nvmeof.target.host.Command;
import io.nvmeof.target.host.CommandQueue;
import io.nvmeof.target.host.Controller;
import io.nvmeof.target.host.HostOptions;
import io.nvmeof.target.host.Initiator;
import io.nvmeof.target.host.Namespace;
import io.nvmeof.target.runtime.Target;
import io.nvmeof.target.runtime.TargetOptions;
import io.nvmeof.target.spec.Endpoint;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;

/** A running target, and an initiator that keeps random 4 KiB commands going against it. */
final class CommandLoad implements AutoCloseable {
    static final int COMMANDS = 20_000;

    private static final String NQN = "nqn.2026-01.io.example:benchmark";

    private final SplittableRandom random = new SplittableRandom(1);
    private final List<Command> commands = new ArrayList<>();
    private final Command.Callback onComplete = this::onComplete;
    private final Target target;
    private final Initiator initiator;
    private final Namespace namespace;
    private final CommandQueue queue;
    private final Batch batch;
    private boolean writing;
    private int unsent;
    private int unfinished;

    /** The transport is {@code in-process}, {@code rdma} or {@code tcp}. */
    CommandLoad(String transport, BlockDevice device, int depth) throws IOException {
        boolean inProcess = transport.equals("in-process");
        List<Endpoint> endpoints = inProcess ? List.of() : List.of(Endpoint.parse(transport + "://127.0.92.1:0"));
        target = Target.open(TargetOptions.defaults().withEndpoints(endpoints));
        target.addSubsystem(NQN, List.of(device));
        target.start();
        initiator = inProcess ? Initiator.on(target.newInProcessHost()) : Initiator.open();
        Endpoint endpoint = inProcess ? Target.IN_PROCESS : target.endpoints().getFirst();
        Controller controller = initiator.connect(endpoint, NQN, HostOptions.DEFAULT.withQueueDepth(depth));
        namespace = controller.namespace(1);
        queue = controller.ioQueues().getFirst();
        batch = new Batch(controller.loop());
        for (int i = 0; i < depth; i++) {
            commands.add(new Command().data(Defaults.offHeap(Disk.BLOCK_BYTES)));
        }
    }

    /** Runs {@link #COMMANDS} commands. */
    void run(boolean write) throws InterruptedException {
        batch.run(() -> {
            writing = write;
            unsent = COMMANDS;
            unfinished = COMMANDS;
            commands.forEach(this::issue);
        });
    }

    @Override
    public void close() throws IOException {
        initiator.close();
        target.close();
    }

    private void issue(Command command) {
        unsent--;
        long block = random.nextLong(namespace.info().blockCount());
        MemorySegment data = command.data();
        queue.submit(
                writing ? command.write(namespace, block, data) : command.read(namespace, block, data), onComplete);
    }

    private void onComplete(Command command) {
        if (!command.succeeded()) {
            batch.fail(command.describeOutcome());
        } else if (--unfinished == 0) {
            batch.finish();
        } else if (unsent > 0) {
            issue(command);
        }
    }
}
