package io.nvmeof.benchmarks;

import io.nvmeof.target.embed.EmbeddedTarget;
import io.nvmeof.target.embed.TargetBuilder;
import io.nvmeof.target.host.Command;
import io.nvmeof.target.host.CommandQueue;
import io.nvmeof.target.host.Controller;
import io.nvmeof.target.host.HostOptions;
import io.nvmeof.target.host.Namespace;
import io.nvmeof.target.spec.Transport;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.SplittableRandom;

/** A running target, and an initiator that keeps random 4 KiB commands going against it. */
final class CommandLoad implements AutoCloseable {
    static final int COMMANDS = 20_000;

    private final SplittableRandom random = new SplittableRandom(1);
    private final List<Command> commands = new ArrayList<>();
    private final Command.Callback onComplete = this::onComplete;
    private final EmbeddedTarget target;
    private final Namespace namespace;
    private final CommandQueue queue;
    private final Batch batch;
    private boolean writing;
    private int unsent;
    private int unfinished;

    /** The transport is {@code in-process}, {@code rdma} or {@code tcp}. The disk is a mapped image, all cached. */
    CommandLoad(String transport, int mebibytes, int depth) throws IOException {
        this(EmbeddedTarget.builder(), transport, mebibytes, depth);
    }

    CommandLoad(TargetBuilder builder, String transport, int mebibytes, int depth) throws IOException {
        builder.file(Disk.newImagePath(), Disk.options("mapped", mebibytes));
        if (!transport.equals("in-process")) {
            builder.listen(Transport.valueOf(transport.toUpperCase(Locale.ROOT)));
        }
        target = builder.start();
        Controller controller = target.connect(HostOptions.DEFAULT.withQueueDepth(depth));
        namespace = controller.namespace(1);
        MemorySegment content = Disk.mebibyteOfContent();
        for (long block = 0; block < namespace.info().blockCount(); block += content.byteSize() / Disk.BLOCK_BYTES) {
            namespace.write(block, content);
        }
        queue = controller.ioQueues().getFirst();
        batch = new Batch(controller.loop());
        for (int i = 0; i < depth; i++) {
            commands.add(new Command().data(Defaults.offHeap(Disk.BLOCK_BYTES)));
        }
    }

    EmbeddedTarget target() {
        return target;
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
