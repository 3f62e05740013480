package io.nvmeof.benchmarks;

import java.io.IOException;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.TearDown;

/** Whole 4 KiB commands: initiator, transport, capsule processor and a cached file. */
@OperationsPerInvocation(CommandLoad.COMMANDS)
@SuppressWarnings("NullAway.Init") // JMH sets the fields up.
public class CommandBenchmark extends Defaults {
    static final int DEPTH = 64;

    @Param({"in-process", "rdma", "tcp"})
    public String transport;

    /** With 4, the file fits in the CPU's cache. */
    @Param("256")
    public int mebibytes;

    @Param("" + DEPTH)
    public int depth;

    private CommandLoad load;

    @Setup
    public void connect() throws IOException {
        // -prof gc counts the tear-down into the last iteration, so the classes that it needs are loaded here.
        new CommandLoad(transport, 1, depth).close();
        load = new CommandLoad(transport, mebibytes, depth);
    }

    @TearDown
    public void close() throws IOException {
        load.close();
    }

    @Benchmark
    public void read() throws InterruptedException {
        load.run(false);
    }

    @Benchmark
    public void write() throws InterruptedException {
        load.run(true);
    }
}
