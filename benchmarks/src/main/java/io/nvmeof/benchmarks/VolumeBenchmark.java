package io.nvmeof.benchmarks;

import io.nvmeof.block.Images;
import io.nvmeof.block.VolumeFolder;
import io.nvmeof.block.api.BlockDevice;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;
import org.agrona.IoUtil;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Level;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.annotations.Warmup;

/** A snapshot and a clone of a volume with data in 2,048 places all over it. The times include opening it. */
@BenchmarkMode(Mode.SingleShotTime)
@OutputTimeUnit(TimeUnit.MILLISECONDS)
@Warmup(iterations = 20)
@Measurement(iterations = 30)
@SuppressWarnings("NullAway.Init") // JMH sets the fields up.
public class VolumeBenchmark extends Defaults {
    /** At 1 TiB, that is one for each of qcow2's L2 tables. */
    private static final int PLACES = 2048;

    @Param({"file", "qcow2"})
    public String backend;

    @Param({"1", "1024"})
    public int gibibytes;

    private Path folder;
    private VolumeFolder volumes;

    @Setup(Level.Iteration)
    public void fill() throws IOException {
        folder = Files.createTempDirectory("nvmeof-benchmark");
        volumes = VolumeFolder.at(folder);
        BlockDevice device = Images.open(folder.resolve("disk"), Disk.options(backend, gibibytes << 10));
        Disk.fill(device, 0, PAGE_BYTES, ((long) gibibytes << 30) / PLACES).close();
    }

    @TearDown(Level.Iteration)
    public void delete() {
        IoUtil.delete(folder.toFile(), false);
    }

    @Benchmark
    public void snapshot() throws IOException {
        try (BlockDevice device = volumes.open("disk")) {
            volumes.snapshot(device, "snapshot");
        }
    }

    @Benchmark
    public void makeClone() throws IOException {
        volumes.clone("disk", "clone");
    }
}
