package io.nvmeof.block;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.nvmeof.block.api.BlockDevice;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What an image's bytes decide before it is first served. */
final class ContentTest {
    private static final int SIZE = 1 << 20;
    private static final ImageOptions DEFAULTS = ImageOptions.defaults();
    private static final ImageOptions RAW = DEFAULTS.withFormat(ImageOptions.Format.RAW);
    private static final byte[] QCOW2 = HexFormat.of().parseHex("514649fb00000003");

    @TempDir
    Path folder;

    private Path image;

    @BeforeEach
    void nameImage() {
        image = folder.resolve("disk.img");
    }

    /** The bytes are those that each program wrote. */
    @ParameterizedTest
    @CsvSource(textBlock = """
        5145440000000100, 0,    QED,       qemu-img convert -f qed -O raw
        4b444d5601000000, 0,    VMDK,      qemu-img convert -f vmdk -O raw
        7f10dabe01000100, 64,   VDI,       qemu-img convert -f vdi -O raw
        7668647866696c65, 0,    VHDX,      qemu-img convert -f vhdx -O raw
        636f6e6563746978, -512, VHD,       qemu-img convert -f vpc -O raw
        fd377a585a000004, 0,    xz,        xz -dc
        1f8b0808,         0,    gzip,      gzip -dc
        28b52ffd,         0,    zstd,      zstd -dc
        502a4d1804000000, 0,    zstd,      zstd -dc
        02214c1812101000, 0,    lz4,       lz4 -dc
        5d00008000ffffff, 0,    lzma,      lzma -dc
        3037303730313030, 0,    cpio,      cpio -i -F
        7573746172202000, 257,  tar,       tar -xf
        """)
    void aContainerIsRefusedByNameWhateverItsSize(String hex, int position, String name, String command)
            throws IOException {
        for (int size : List.of(SIZE, 196_624)) {
            byte[] content = new byte[size];
            ByteBuffer.wrap(content)
                    .put(Math.floorMod(position, size), HexFormat.of().parseHex(hex));
            Files.write(image, content);
            for (ImageOptions options :
                    List.of(DEFAULTS, DEFAULTS.withReadOnly(true), DEFAULTS.withSizeBytes(1 << 30))) {
                assertThatThrownBy(() -> Images.check(List.of(new ImageSpec(image, options))))
                        .hasMessageContainingAll(name, command + " " + image, "--format raw");
            }
            assertThatThrownBy(() -> Images.open(image, DEFAULTS)).hasMessageContaining(name);
            assertThat(folder).isDirectoryNotContaining("glob:**.nvmeof");
        }
    }

    @Test
    void declaredRawItIsServedToItsLastWholeBlock() throws IOException {
        Files.write(image, Arrays.copyOf(QCOW2, 4096 + 16));
        try (BlockDevice device = Images.open(image, RAW)) {
            assertThat(device.adoptSize().sizeBytes()).isEqualTo(4096);
            assertThat(new Driver(device).read(0, 1)).startsWith(QCOW2);
        }
        assertThat(image).hasSize(4096 + 16);
    }

    @Test
    void aRawDiskStaysRawWhateverItsHostWrites() throws IOException {
        try (BlockDevice device = Images.open(image, DEFAULTS.withSizeBytes(SIZE))) {
            new Driver(device).write(0, Arrays.copyOf(QCOW2, 512));
            device.resize(2 * SIZE);
            new Driver(device).write(SIZE / 512, Arrays.copyOf(QCOW2, 512));
        }
        assertThat(blockBytes(DEFAULTS)).isEqualTo(512);
        Files.write(image, new byte[SIZE], StandardOpenOption.APPEND);
        assertThat(blockBytes(DEFAULTS)).isEqualTo(512);
    }

    @ParameterizedTest
    @ValueSource(ints = {SIZE / 2, 2 * SIZE})
    void aContainerThatIsWrittenOverARawDiskIsRefused(int size) throws IOException {
        Images.open(image, DEFAULTS.withSizeBytes(SIZE)).close();
        byte[] container = Arrays.copyOf(QCOW2, size);
        Arrays.fill(container, QCOW2.length, size, (byte) 1);
        Files.write(image, container);
        assertThatThrownBy(() -> Images.open(image, DEFAULTS)).hasMessageContaining("qcow2");
    }

    @ParameterizedTest
    @CsvSource({"true, 512, 4096", "true, 4096, 512", "false, 512, 4096", "false, 4096, 512"})
    void aNewDiskTakesItsPartitionTablesSectorSize(boolean gpt, int sectorBytes, int otherBytes) throws IOException {
        Files.write(image, gpt ? withGpt(sectorBytes) : withMbr(sectorBytes));
        assertThatThrownBy(() -> blockBytes(DEFAULTS.withBlockBytes(otherBytes)))
                .hasMessageContaining("partition table is for " + sectorBytes + "-byte sectors");
        assertThat(blockBytes(DEFAULTS)).isEqualTo(sectorBytes);
    }

    @Test
    void aUserWhoInsistsIsWarnedAndAKnownDiskKeepsItsBlocks() throws IOException {
        Files.write(image, withGpt(4096));
        try (CapturedLog log = new CapturedLog()) {
            assertThat(blockBytes(RAW.withBlockBytes(512))).isEqualTo(512);
            assertThat(log.lines()).singleElement().asString().contains("partition table");
        }
        assertThat(blockBytes(DEFAULTS)).isEqualTo(512);
    }

    private int blockBytes(ImageOptions options) throws IOException {
        try (BlockDevice device = Images.open(image, options)) {
            return device.geometry().blockBytes();
        }
    }

    private static byte[] withGpt(int sectorBytes) {
        return ByteBuffer.allocate(SIZE)
                .put(sectorBytes, "EFI PART".getBytes(UTF_8))
                .array();
    }

    /** One partition from sector 64 on, with XFS. */
    private static byte[] withMbr(int sectorBytes) {
        return ByteBuffer.allocate(SIZE)
                .put(446 + 8, (byte) 64)
                .putShort(510, (short) 0x55AA)
                .put(64 * sectorBytes, "XFSB".getBytes(UTF_8))
                .array();
    }
}
