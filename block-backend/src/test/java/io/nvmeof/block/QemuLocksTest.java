package io.nvmeof.block;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.nvmeof.block.api.BlockDevice;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** We and QEMU keep out of each other's images. */
final class QemuLocksTest {
    private static final ImageOptions WRITING = ImageOptions.defaults();
    private static final ImageOptions READING = WRITING.withReadOnly(true);

    @TempDir
    Path folder;

    @ParameterizedTest
    @ValueSource(strings = {"raw", "qcow2"})
    void qemuHonoursOurs(String format) throws IOException {
        Qemu qemu = new Qemu(folder);
        qemu.img("create -f " + format + " disk 1M");
        String read = "convert -f " + format + " disk copy";
        String write = "resize -f " + format + " disk 2M";
        try (BlockDevice _ = Images.open(folder.resolve("disk"), WRITING)) {
            assertThat(qemu.tryImg(read).output()).contains("lock");
            assertThat(qemu.tryImg(write).output()).contains("lock");
        }
        try (BlockDevice _ = Images.open(folder.resolve("disk"), READING)) {
            qemu.img(read);
            assertThat(qemu.tryImg(write).output()).contains("lock");
        }
        qemu.img(write);
    }

    @ParameterizedTest
    @ValueSource(strings = {"raw", "qcow2"})
    void weHonourThoseOfAWriter(String format) throws Exception {
        Qemu qemu = new Qemu(folder);
        qemu.img("create -f " + format + " disk 1M");
        Process writer = qemu.hold("-f", format, "disk");
        try {
            requireLocked("disk", WRITING);
            requireLocked("disk", READING);
        } finally {
            writer.destroy();
            writer.waitFor();
        }
        Images.open(folder.resolve("disk"), WRITING).close();
    }

    @Test
    void aBackingFileIsSharedButChangedByNobody() throws Exception {
        Qemu qemu = new Qemu(folder);
        qemu.img("create -f qcow2 base 1M");
        qemu.img("create -f qcow2 -b base -F qcow2 ours.qcow2");
        qemu.img("create -f qcow2 -b base -F qcow2 theirs.qcow2");
        Process writer = qemu.hold("theirs.qcow2");
        try {
            requireLocked("base", WRITING);
            Images.open(folder.resolve("ours.qcow2"), WRITING).close();
        } finally {
            writer.destroy();
            writer.waitFor();
        }
        try (BlockDevice _ = Images.open(folder.resolve("ours.qcow2"), WRITING)) {
            qemu.io("theirs.qcow2", "write 0 4k");
            assertThat(qemu.tryImg("commit theirs.qcow2").output()).containsPattern("lock|read-only");
            assertThatThrownBy(() -> Images.open(folder.resolve("base"), WRITING))
                    .hasMessageContaining("locked");
        }
        qemu.img("commit theirs.qcow2");
    }

    private void requireLocked(String name, ImageOptions options) {
        assertThatThrownBy(() -> Images.open(folder.resolve(name), options)).hasMessageContaining("QEMU");
    }
}
