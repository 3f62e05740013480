package io.nvmeof.block.qcow2;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.nvmeof.block.Driver;
import io.nvmeof.block.ImageOptions;
import io.nvmeof.block.Images;
import io.nvmeof.block.Qemu;
import io.nvmeof.block.api.BlockDevice;
import io.nvmeof.block.api.BlockStatus;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HexFormat;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Images that we cannot serve, or cannot write, are refused by name and left as they were. */
final class RefusalsTest {
    private static final ImageOptions DEFAULTS = ImageOptions.defaults();

    @TempDir
    Path folder;

    private Qemu qemu;
    private Path image;

    /** Its clusters are the header, the table of counts, their block, the L1 table, an L2 table, and two of data. */
    @BeforeEach
    void createImage() throws IOException {
        qemu = new Qemu(folder);
        image = folder.resolve("disk.qcow2");
        qemu.img("create -f qcow2 disk.qcow2 1G");
        qemu.io("disk.qcow2", "write -P 1 0 128k");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        -o extended_l2=on                                                              | extended L2
        -o data_file=data.raw                                                          | external data file
        --object secret,id=key,data=word -o encrypt.format=aes,encrypt.key-secret=key  | encryption
        -u -b nbd://localhost/disk -F raw                                              | not a path
        -u -b gone.raw -F raw                                                          | gone.raw is missing
        -u -b . -F raw                                                                 | directory
        """)
    void whatQemuCanCreate(String options, String words) throws IOException {
        qemu.img("create -f qcow2 " + options + " disk.qcow2 1M");
        requireRefusal(DEFAULTS.withReadOnly(true), words);
    }

    @ParameterizedTest
    @CsvSource(textBlock = """
        4,      00000004,         version 4
        8,      7fffffffffffffff, backing file's name
        20,     00000016,         cluster size
        24,     7fffffffffffffff, its size
        24,     0000000000000000, empty
        36,     7fffffff,         L1 table
        36,     00400000,         cut short
        40,     0000000000030200, a table is invalid
        56,     ffffffff,         reference counts
        72,     0000010000000000, unknown incompatible feature 40
        96,     00000007,         width
        100,    7ffffff8,         length
        104,    02,               compression type 2
        116,    7ffffff0,         extension
        196616, 8000000000040000, twice
        196616, 8000000100000000, cut short
        """)
    void absurdHeadersAndTables(int position, String hex, String words) throws IOException {
        patch(position, hex);
        requireRefusal(DEFAULTS.withReadOnly(true), words);
        requireRefusal(DEFAULTS, words);
    }

    @ParameterizedTest
    @CsvSource(textBlock = """
        79,     01,               dirty
        79,     02,               corrupt
        131078, 0000,             counted as free
        196608, 00,               shared
        196616, 8000000000020000, overlap
        """)
    void whatAWriteWouldMakeWorseCanBeRead(int position, String hex, String words) throws IOException {
        patch(position, hex);
        requireReadOnly(words);
    }

    @ParameterizedTest
    @CsvSource({"snapshot -c mine disk.qcow2, internal snapshots", "bitmap --add disk.qcow2 mine, bitmaps"})
    void whatAWriteWouldSpoilCanBeRead(String command, String words) throws IOException {
        qemu.img(command);
        requireReadOnly(words);
    }

    @Test
    void whatADownloadLacksNeverReadsAsZeros() throws IOException {
        Files.write(image, Arrays.copyOf(Files.readAllBytes(image), 6 << 16));
        requireReadOnly("cut short");
        try (BlockDevice device = Images.open(image, DEFAULTS.withReadOnly(true))) {
            assertThat(new Driver(device).tryRead(128, 1)).isEqualTo(BlockStatus.IO_ERROR);
        }
    }

    @Test
    void aDamagedEntryLeadsNoWriteIntoTheL1Table() throws IOException {
        patch((4 << 16) + 16, "8000000000030000");
        byte[] before = Files.readAllBytes(image);
        try (BlockDevice device = Images.open(image, DEFAULTS)) {
            assertThat(new Driver(device).tryWrite(256, Driver.pattern(512, 1))).isEqualTo(BlockStatus.IO_ERROR);
        }
        assertThat(image).hasBinaryContent(before);
    }

    @Test
    void anUnknownAutoclearFeatureIsClearedByTheFirstChange() throws IOException {
        patch(88, "80");
        try (BlockDevice device = Images.open(image, DEFAULTS)) {
            assertThat(Files.readAllBytes(image)[88]).isNotZero();
            new Driver(device).write(0, new byte[512]);
            assertThat(Files.readAllBytes(image)[88]).isZero();
        }
    }

    @Test
    void aLoopOfBackingFiles() throws IOException {
        qemu.img("create -f qcow2 -b disk.qcow2 -F qcow2 other.qcow2");
        qemu.img("rebase -u -b other.qcow2 -F qcow2 disk.qcow2");
        requireRefusal(DEFAULTS, "loop");
    }

    @Test
    void aBackingFileInAnotherFormat() throws IOException {
        qemu.img("create -f vmdk base 1M");
        qemu.img("rebase -u -b base -F vmdk disk.qcow2");
        requireRefusal(DEFAULTS, "vmdk format");
    }

    @Test
    void optionsThatDoNotSuit() throws IOException {
        requireRefusal(DEFAULTS.withBackend(ImageOptions.Backend.MAPPED), "file back end");
        requireRefusal(DEFAULTS.withSizeBytes(1 << 20), "it has 1073741824 bytes");
        qemu.img("create -f qcow2 -o cluster_size=512 disk.qcow2 1M");
        requireRefusal(DEFAULTS.withBlockBytes(4096), "smaller than its blocks");
        assertThatThrownBy(() -> Images.open(folder.resolve("new.qcow2"), DEFAULTS.withSizeBytes(1L << 60)))
                .hasMessageContaining("at most 2251799813685248 bytes");
        assertThat(folder).isDirectoryNotContaining("glob:**{new,tmp}*");
    }

    private void requireReadOnly(String words) throws IOException {
        requireRefusal(DEFAULTS, words);
        try (BlockDevice device = Images.open(image, DEFAULTS.withReadOnly(true))) {
            assertThat(new Driver(device).read(0, 1)).containsOnly(1);
        }
    }

    private void requireRefusal(ImageOptions options, String words) throws IOException {
        byte[] before = Files.readAllBytes(image);
        assertThatThrownBy(() -> Images.open(image, options))
                .isInstanceOf(IOException.class)
                .hasMessageContainingAll("disk.qcow2", words);
        assertThat(Arrays.equals(Files.readAllBytes(image), before)).isTrue();
    }

    private void patch(int position, String hex) throws IOException {
        ByteBuffer content = ByteBuffer.wrap(Files.readAllBytes(image));
        Files.write(image, content.put(position, HexFormat.of().parseHex(hex)).array());
    }
}
