package io.nvmeof.block;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.nvmeof.block.ImageOptions.Backend;
import io.nvmeof.block.api.BlockDevice;
import io.nvmeof.block.api.BlockIo;
import io.nvmeof.block.api.BlockStatus;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.lang.foreign.ValueLayout;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class ResizeTest {
    private static final int MIB = 1 << 20;
    private static final int BLOCKS_PER_MIB = MIB / 512;

    @TempDir
    Path folder;

    @ParameterizedTest
    @EnumSource(names = {"FILE", "MAPPED"})
    void growsAndAdoptsButNeverShrinks(Backend backend) throws IOException {
        try (BlockDevice device = open(backend)) {
            Driver driver = new Driver(device);
            byte[] content = Driver.pattern(512, 1);
            assertThat(driver.tryRead(BLOCKS_PER_MIB, 1)).isEqualTo(BlockStatus.OUT_OF_RANGE);
            assertThat(device.resize(2 * MIB).sizeBytes()).isEqualTo(2 * MIB);
            driver.write(BLOCKS_PER_MIB, content);

            assertThatThrownBy(() -> device.resize(MIB)).hasMessageContaining("would lose data");
            assertThatThrownBy(() -> device.resize(2 * MIB + 1)).hasMessageContaining("multiple");
            setSizeFromOutside(4 * MIB);
            assertThatThrownBy(() -> device.resize(3 * MIB)).hasMessageContaining("has grown it");
            assertThat(device.adoptSize().sizeBytes()).isEqualTo(4 * MIB);
            assertThat(driver.read(BLOCKS_PER_MIB, 1)).isEqualTo(content);
            assertThat(driver.read(4 * BLOCKS_PER_MIB - 1, 1)).containsOnly(0);
        }
    }

    @Test
    void growingDoesNotHideATruncation() throws IOException {
        BlockDevice device = open(Backend.FILE);
        setSizeFromOutside(MIB / 2);
        assertThatThrownBy(device::adoptSize).hasMessageContaining("truncated");
        assertThatThrownBy(() -> device.resize(2 * MIB)).hasMessageContaining("truncated");
        assertThat(folder.resolve("disk")).hasSize(MIB / 2);
        assertThatThrownBy(device::close).hasMessageContaining("truncated");
    }

    @Test
    void aLeaseOutlivesTheMappingThatItCameFrom() throws IOException {
        try (BlockDevice device = open(Backend.MAPPED)) {
            Driver driver = new Driver(device);
            byte[] content = Driver.pattern(512, 2);
            driver.write(0, content);
            BlockIo before = driver.leasable(0, 1);
            driver.run(before);
            device.resize(2 * MIB);
            driver.write(BLOCKS_PER_MIB, content);

            BlockIo meanwhile = driver.leasable(BLOCKS_PER_MIB, 1);
            driver.run(meanwhile);
            assertThat(meanwhile.memory().toArray(ValueLayout.JAVA_BYTE)).isEqualTo(content);
            assertThat(driver.leased(before)).isEqualTo(content);
            before.lease().release();

            BlockIo after = driver.leasable(BLOCKS_PER_MIB, 1);
            driver.run(after);
            assertThat(driver.leased(after)).isEqualTo(content);
            after.lease().release();
        }
    }

    @Test
    void aRamDiskSaysThatItCannotGrow() throws IOException {
        try (BlockDevice device = Images.memory(MIB, 512)) {
            assertThatThrownBy(() -> device.resize(2 * MIB)).hasMessageContaining("cannot grow");
            assertThat(device.geometry().sizeBytes()).isEqualTo(MIB);
        }
    }

    private BlockDevice open(Backend backend) throws IOException {
        return Images.open(
                folder.resolve("disk"),
                ImageOptions.defaults().withBackend(backend).withSizeBytes(MIB));
    }

    private void setSizeFromOutside(long sizeBytes) throws IOException {
        try (RandomAccessFile file = new RandomAccessFile(folder.resolve("disk").toFile(), "rw")) {
            file.setLength(sizeBytes);
        }
    }
}
