package io.nvmeof.benchmarks;

import java.io.IOException;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.TearDown;

/** Whole 4 KiB commands at depth 64: initiator, transport, capsule processor and a cached file of 256 MiB. */
@OperationsPerInvocation(CommandLoad.COMMANDS)
@SuppressWarnings("NullAway.Init") // JMH sets the fields up.
public class CommandBenchmark extends Defaults {
    @Param({"in-process", "rdma", "tcp"})
    public String transport;

    private CommandLoad load;

    @Setup
    public void connect() throws IOException {
        // -prof gc counts the tear-down into the last iteration, so the classes that it needs are loaded here.
        new CommandLoad(transport, 1, 64).close();
        load = new CommandLoad(transport, 256, 64);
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
