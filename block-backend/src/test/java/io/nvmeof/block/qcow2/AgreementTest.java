package io.nvmeof.block.qcow2;

import static org.assertj.core.api.Assertions.assertThat;

import io.nvmeof.block.Driver;
import io.nvmeof.block.ImageOptions;
import io.nvmeof.block.Images;
import io.nvmeof.block.Qemu;
import io.nvmeof.block.api.BlockDevice;
import io.nvmeof.block.api.BlockIo;
import io.nvmeof.block.api.BlockStatus;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** We and QEMU take turns to change one image at random, and each must find what the other left. */
final class AgreementTest {
    private static final String IMAGE = "disk.qcow2";
    private static final int SECTOR = 512;
    private static final int SIZE = (3 << 20) + 3 * SECTOR;
    private static final ImageOptions DEFAULTS = ImageOptions.defaults();

    @TempDir
    Path folder;

    private final SplittableRandom random = new SplittableRandom(Long.getLong("seed", 1));
    private Qemu qemu;
    private byte[] disk = new byte[SIZE];

    @BeforeEach
    void findQemu() {
        qemu = new Qemu(folder);
    }

    @Test
    void onAnImageThatWeCreated() throws IOException {
        Images.open(folder.resolve(IMAGE), DEFAULTS.withSizeBytes(SIZE)).close();
        qemu.agrees(IMAGE, disk);
        takeTurns();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "compat=0.10",
                "cluster_size=512,refcount_bits=64",
                "cluster_size=1k,refcount_bits=1",
                "cluster_size=4k,refcount_bits=4,lazy_refcounts=on",
                "cluster_size=2M,refcount_bits=8",
                "preallocation=metadata,refcount_bits=32"
            })
    void onAnImageThatQemuCreated(String options) throws IOException {
        qemu.img("create -f qcow2 -o " + options + " " + IMAGE + " " + SIZE);
        takeTurns();
    }

    @ParameterizedTest
    @ValueSource(strings = {"compat=0.10", "cluster_size=4k", "compression_type=zstd", "cluster_size=1M"})
    void onCompressedClusters(String options) throws IOException {
        disk = writeCompressible("source.raw", SIZE);
        qemu.img("convert -c -f raw -O qcow2 -o " + options + " source.raw " + IMAGE);
        assertThat(qemu.img("check " + IMAGE)).contains("100.00% compressed");
        takeTurns();
    }

    /** A backing file may be shorter than the disk, or longer, and then its rest must never show. */
    @ParameterizedTest
    @CsvSource({"compat=1.1, 1000448", "compat=1.1, 8388608", "compat=0.10, 8388608", "cluster_size=2k, 8388608"})
    void onAChainOfBackingFiles(String options, int baseBytes) throws IOException {
        byte[] base = writeCompressible("base.raw", baseBytes);
        Files.createDirectory(folder.resolve("lower"));
        qemu.img("create -f qcow2 -o cluster_size=8k -b ../base.raw -F raw lower/middle.qcow2 8M");
        qemu.io("lower/middle.qcow2", "write -c -P 7 8k 8k", "write -z 64k 128k", "write -P 9 2000k 3k");
        byte[] middle = Files.readAllBytes(folder.resolve("lower/middle.qcow2"));
        qemu.img("create -f qcow2 -o " + options + " -b lower/middle.qcow2 -F qcow2 " + IMAGE + " " + SIZE);
        disk = Arrays.copyOf(base, SIZE);
        Arrays.fill(disk, 8 << 10, 16 << 10, (byte) 7);
        Arrays.fill(disk, 64 << 10, 192 << 10, (byte) 0);
        Arrays.fill(disk, 2000 << 10, 2003 << 10, (byte) 9);

        takeTurns();

        assertThat(folder.resolve("base.raw")).hasBinaryContent(base);
        assertThat(folder.resolve("lower/middle.qcow2")).hasBinaryContent(middle);
    }

    @ParameterizedTest
    @CsvSource({"cluster_size=512, 1073741824", "cluster_size=64k, 70368744177664"})
    void onGrowthThatNeedsAMuchLargerL1Table(String options, long sizeBytes) throws IOException {
        qemu.img("create -f qcow2 -o " + options + " " + IMAGE + " 1M");
        qemu.io(IMAGE, "write -P 5 0 4k");
        try (BlockDevice device = Images.open(folder.resolve(IMAGE), DEFAULTS)) {
            device.resize(sizeBytes);
            new Driver(device).write(sizeBytes / SECTOR - 1, filled(SECTOR, 6));
        }
        qemu.img("check " + IMAGE);
        qemu.io(IMAGE, "read -P 5 0 4k", "read -P 0 4k 2M", "read -P 6 " + (sizeBytes - SECTOR) + " 512");
    }

    @Test
    void discardedSpaceIsFreedAndUsedAgain() throws IOException {
        Path image = folder.resolve(IMAGE);
        try (BlockDevice device = Images.open(image, DEFAULTS.withSizeBytes(1L << 40))) {
            Driver driver = new Driver(device);
            for (int round = 0; round < 8; round++) {
                driver.write(round * 100_000L, Driver.pattern(4 << 20, round));
                assertThat(driver.run(
                                new BlockIo().deallocate(0, device.geometry().blockCount())))
                        .isEqualTo(BlockStatus.OK);
            }
        }
        qemu.img("check " + IMAGE);
        assertThat(Files.size(image)).isLessThan(8 << 20);
        assertThat(qemu.img("info " + IMAGE)).containsPattern("disk size: \\d+ KiB");
    }

    private void takeTurns() throws IOException {
        for (int turn = 0; turn < 2; turn++) {
            ourTurn();
            qemu.agrees(IMAGE, disk);
            qemusTurn();
        }
        try (BlockDevice device = Images.open(folder.resolve(IMAGE), DEFAULTS.withReadOnly(true))) {
            requireSame(new Driver(device), 0, disk.length);
        }
    }

    private void ourTurn() throws IOException {
        try (BlockDevice device = Images.open(folder.resolve(IMAGE), DEFAULTS)) {
            Driver driver = new Driver(device);
            requireSame(driver, 0, disk.length);
            for (int step = 0; step < 60; step++) {
                int length = nextLength();
                int position = nextPosition(length);
                change(driver, position, length);
                requireSame(driver, position, length);
                if (step == 30) {
                    disk = Arrays.copyOf(disk, disk.length + nextLength());
                    device.resize(disk.length);
                }
            }
            requireSame(driver, 0, disk.length);
        }
    }

    private void change(Driver driver, int position, int length) {
        byte[] content = new byte[length];
        BlockIo io = new BlockIo();
        switch (random.nextInt(6)) {
            case 0 -> io.deallocate(position / SECTOR, length / SECTOR);
            case 1 -> io.writeZeroes(position / SECTOR, length / SECTOR, random.nextBoolean(), false);
            default -> {
                random.nextBytes(content);
                io.write(position / SECTOR, length / SECTOR, Driver.memory(content), 0, false);
            }
        }
        assertThat(driver.run(io)).isEqualTo(BlockStatus.OK);
        System.arraycopy(content, 0, disk, position, length);
    }

    private void qemusTurn() throws IOException {
        List<String> commands = new ArrayList<>();
        for (int step = 0; step < 20; step++) {
            int length = nextLength();
            int position = nextPosition(length);
            int value = step % 2 * (1 + step);
            String how = value != 0 ? "-P " + value : step % 4 == 0 ? "-z" : "-z -u";
            commands.add("write %s %d %d".formatted(how, position, length));
            Arrays.fill(disk, position, position + length, (byte) value);
        }
        qemu.io(IMAGE, commands.toArray(String[]::new));
    }

    private void requireSame(Driver driver, int position, int length) {
        byte[] found = driver.read(position / SECTOR, length / SECTOR);
        assertThat(Arrays.mismatch(found, 0, length, disk, position, position + length))
                .as("the first wrong byte from %d on", position)
                .isEqualTo(-1);
    }

    private int nextLength() {
        return SECTOR * (1 + random.nextInt(random.nextInt(4) == 0 ? 600 : 20));
    }

    private int nextPosition(int length) {
        return SECTOR * random.nextInt((disk.length - length) / SECTOR + 1);
    }

    private byte[] writeCompressible(String name, int length) throws IOException {
        byte[] content = new byte[length];
        for (int i = 0; i < length; i += 16) {
            Arrays.fill(content, i, i + 16, (byte) (1 + random.nextInt(4)));
        }
        Files.write(folder.resolve(name), content);
        return content;
    }

    private static byte[] filled(int length, int value) {
        byte[] content = new byte[length];
        Arrays.fill(content, (byte) value);
        return content;
    }
}
