package io.nvmeof.block;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIndexOutOfBoundsException;

import io.nvmeof.block.api.BlockDevice;
import io.nvmeof.block.api.BlockHandler;
import io.nvmeof.block.api.BlockIo;
import io.nvmeof.block.api.BlockStatus;
import io.nvmeof.block.api.Lease;
import java.io.IOException;
import java.lang.foreign.ValueLayout;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Leases of a device's pages, their recall by a change, and the checksums that are learnt under them. */
@ParameterizedClass
@ValueSource(strings = {"MAPPED", "MEMORY"})
final class LeaseTest {
    private static final int BLOCK = 4096;
    private static final int BLOCKS = 32 * 1024;
    private static final byte[] OLD = Driver.pattern(BLOCK, 1);
    private static final byte[] NEW = Driver.pattern(BLOCK, 2);

    private final List<BlockIo> recalled = new ArrayList<>();
    private final String backend;
    private BlockDevice device;
    private Driver driver;

    LeaseTest(String backend) {
        this.backend = backend;
    }

    @BeforeEach
    void open(@TempDir Path folder) throws IOException {
        long bytes = (long) BLOCKS * BLOCK;
        ImageOptions options = ImageOptions.defaults().withSizeBytes(bytes).withBlockBytes(BLOCK);
        device = backend.equals("MEMORY")
                ? Images.memory(bytes, BLOCK)
                : Images.open(folder.resolve("disk.img"), options);
        driver = new Driver(device);
        for (int block = 0; block < 3; block++) {
            driver.write(block, OLD);
        }
    }

    @AfterEach
    void close() throws IOException {
        device.close();
    }

    @Test
    void aChangeRecallsOnlyTheLeasesOfItsOwnBlocks() {
        List<BlockIo> reads = List.of(lease(0), lease(1), lease(2), lease(1));

        driver.write(1, NEW);

        assertThat(recalled)
                .containsExactlyInAnyOrder(reads.get(1), reads.get(3))
                .allSatisfy(read -> {
                    assertThat(read.lease()).isNull();
                    assertThat(read.memory().toArray(ValueLayout.JAVA_BYTE)).isEqualTo(OLD);
                });
        reads.get(0).lease().release();
        assertThat(driver.channel.hasLeases()).isTrue();
        reads.get(2).lease().release();
        assertThat(driver.channel.hasLeases()).isFalse();
        assertThat(driver.read(1, 1)).isEqualTo(NEW);
    }

    @Test
    void aChangeOnAnotherChannelWaitsForTheRecall() {
        BlockIo read = lease(1);
        Driver writer = new Driver(device);
        int wakeups = driver.wakeups.get();

        BlockIo write = writer.start(new BlockIo().write(1, 1, Driver.memory(NEW), 0, false));
        while (driver.wakeups.get() < wakeups + 3) {
            Thread.onSpinWait();
        }
        assertThat(driver.leased(read)).isEqualTo(OLD);
        driver.channel.poll(_ -> {}, 1);

        assertThat(writer.await(1)).containsExactly(write);
        assertThat(read.memory().toArray(ValueLayout.JAVA_BYTE)).isEqualTo(OLD);
        assertThat(driver.read(1, 1)).isEqualTo(NEW);
    }

    @Test
    void readsBeyondTheLimitOfLeasesAreCopied() {
        List<BlockIo> reads = Stream.generate(() -> lease(0)).limit(600).toList();

        assertThat(reads.getFirst().lease()).isNotNull();
        assertThat(reads.getLast().lease()).isNull();
        assertThat(reads.getLast().memory().toArray(ValueLayout.JAVA_BYTE)).isEqualTo(OLD);
        driver.write(0, NEW);
        assertThat(driver.channel.hasLeases()).isFalse();
    }

    @ParameterizedTest
    @ValueSource(ints = {1, BLOCKS - 1})
    void aChangeForgetsTheChecksumsOfItsBlocks(int changedBlocks) {
        learn(1, 7);
        assertThat(checksumOf(1)).isEqualTo(7);

        assertThat(driver.run(new BlockIo().deallocate(1, changedBlocks))).isEqualTo(BlockStatus.OK);
        driver.write(2, NEW);
        driver.read(1, 1);

        assertThat(checksumOf(1)).isEqualTo(Lease.NO_CHECKSUM);
    }

    @Test
    void aSmallChangeKeepsTheChecksumsOfOtherBlocks() {
        learn(0, -1);
        driver.write(1, NEW);
        assertThat(checksumOf(0)).isEqualTo(0xFFFF_FFFFL);
    }

    @Test
    void aChecksumThatWasWrongDiscreditsAllOthers() {
        learn(0, 5);
        learn(1, 6);
        learn(1, 6);
        assertThat(checksumOf(0)).isEqualTo(5);

        learn(1, 7);

        assertThat(checksumOf(0)).isEqualTo(Lease.NO_CHECKSUM);
        assertThat(checksumOf(1)).isEqualTo(7);
    }

    @Test
    void aLeaseReachesOnlyItsOwnBlocks() {
        BlockIo read = lease(1);
        Lease lease = read.lease();
        long buffer = read.memory().address();

        assertThatIndexOutOfBoundsException().isThrownBy(() -> lease.tryCopy(lease.position() - 8, buffer, 8));
        assertThatIndexOutOfBoundsException().isThrownBy(() -> lease.tryCopy(lease.position() + 8, buffer, BLOCK));
        assertThatIndexOutOfBoundsException().isThrownBy(() -> lease.learnChecksum(lease.position() + BLOCK, 1));
        lease.release();
    }

    private BlockIo lease(long block) {
        BlockIo read = driver.leasable(block, 1).attach(new BlockHandler() {
            @Override
            public void onComplete(BlockIo io) {}

            @Override
            public void onRecalled(BlockIo io) {
                recalled.add(io);
            }
        });
        assertThat(driver.run(read)).isEqualTo(BlockStatus.OK);
        return read;
    }

    private void learn(long block, int checksum) {
        Lease lease = lease(block).lease();
        lease.learnChecksum(lease.position() + Lease.CHECKSUM_BYTES, checksum);
        lease.release();
    }

    private long checksumOf(long block) {
        Lease lease = lease(block).lease();
        long checksum = lease.checksumAt(lease.position() + Lease.CHECKSUM_BYTES);
        lease.release();
        return checksum;
    }
}
