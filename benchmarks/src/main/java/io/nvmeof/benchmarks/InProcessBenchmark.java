package io.nvmeof.benchmarks;

import java.io.IOException;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.TearDown;

/** 4 KiB reads from a mapped file with both ends on one thread, to be read beside {@link CopyBenchmark}. */
@OperationsPerInvocation(CommandLoad.COMMANDS)
@SuppressWarnings("NullAway.Init") // JMH sets the fields up.
public class InProcessBenchmark extends Defaults {
    static final int DEPTH = 32;

    @Param({"4", "256"})
    public int mebibytes;

    private CommandLoad load;

    @Setup
    public void connect() throws IOException {
        load = new CommandLoad("in-process", mebibytes, DEPTH);
    }

    @TearDown
    public void close() throws IOException {
        load.close();
    }

    @Benchmark
    public void read() throws InterruptedException {
        load.run(false);
    }
}
