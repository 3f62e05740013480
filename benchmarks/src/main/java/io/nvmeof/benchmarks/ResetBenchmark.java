package io.nvmeof.benchmarks;

import io.nvmeof.block.ImageOptions;
import io.nvmeof.block.Images;
import io.nvmeof.target.document.Quantities;
import io.nvmeof.target.embed.EmbeddedTarget;
import io.nvmeof.target.host.Controller;
import io.nvmeof.target.host.Namespace;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Level;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.TearDown;

/** The time of a running target's reset of an overlay that has 256 changes, spread evenly over its image. */
@BenchmarkMode(Mode.SampleTime)
@OutputTimeUnit(TimeUnit.MICROSECONDS)
@SuppressWarnings("NullAway.Init") // JMH sets the fields up.
public class ResetBenchmark extends Defaults {
    private static final int CHANGES = 256;

    @Param({"1G", "1T"})
    public String size;

    @Param({"RAW", "QCOW2"})
    public ImageOptions.Format format;

    private final MemorySegment page = offHeap(PAGE_BYTES);
    private EmbeddedTarget target;

    @Setup
    public void start() throws IOException {
        Path image = Disk.newImagePath();
        ImageOptions options = ImageOptions.defaults().withFormat(format).withSizeBytes(Quantities.parseSize(size));
        Images.open(image, options.withBlockBytes(PAGE_BYTES)).close();
        target = EmbeddedTarget.builder().overlay(image).start();
    }

    @Setup(Level.Invocation)
    public void change() throws IOException {
        try (Controller host = target.connect()) {
            Namespace disk = host.namespace(1);
            for (long block = 0;
                    block < disk.info().blockCount();
                    block += disk.info().blockCount() / CHANGES) {
                disk.write(block, page);
            }
        }
    }

    @TearDown
    public void stop() throws IOException {
        target.close();
    }

    @Benchmark
    public void reset() throws IOException {
        target.reset(1);
    }
}
