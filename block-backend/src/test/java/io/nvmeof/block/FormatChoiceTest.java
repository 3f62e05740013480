package io.nvmeof.block;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.nvmeof.block.api.BlockDevice;
import io.nvmeof.block.identity.Sidecars;
import io.nvmeof.block.system.OpenFile;
import io.nvmeof.block.system.StoreException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** When an image is taken for qcow2, and that nothing a host writes into a raw disk gets it another file. */
final class FormatChoiceTest {
    private static final int SIZE = 1 << 20;
    private static final ImageOptions AUTO = ImageOptions.defaults();
    private static final ImageOptions RAW = AUTO.withFormat(ImageOptions.Format.RAW);
    private static final ImageOptions QCOW2 = AUTO.withFormat(ImageOptions.Format.QCOW2);
    private static final byte[] PRIVATE = Driver.pattern(512, 1);

    @TempDir
    Path folder;

    private Qemu qemu;

    /** An image whose backing file is private. */
    private byte[] header;

    @BeforeEach
    void makeHeader() throws IOException {
        qemu = new Qemu(folder);
        Files.write(folder.resolve("private"), PRIVATE);
        qemu.img("create -f qcow2 -b private -F raw made 1M");
        header = Arrays.copyOf(Files.readAllBytes(folder.resolve("made")), SIZE / 2);
    }

    @ParameterizedTest
    @ValueSource(strings = {"disk.img", "disk.qcow2"})
    void aRawDiskStaysRaw(String name) throws IOException {
        Path image = rawDiskWithHeader(name);
        assertThat(firstBlock(image, AUTO)).isEqualTo(Arrays.copyOf(header, 512));
        assertThatThrownBy(() -> firstBlock(image, QCOW2)).hasMessageContaining("was served as a raw disk");

        Path copy = Files.createDirectory(folder.resolve("copy")).resolve(name);
        Files.write(copy, Files.readAllBytes(image));
        Files.copy(Sidecars.identityOf(image), Sidecars.identityOf(copy));
        assertThatThrownBy(() -> firstBlock(copy, AUTO)).hasMessageContaining("may be a raw disk");
    }

    @Test
    void aRawDiskThatHasLostEveryRecordIsAskedAbout() throws IOException {
        Path copy = Files.write(folder.resolve("copy.img"), Files.readAllBytes(rawDiskWithHeader("disk.img")));
        assertThatThrownBy(() -> firstBlock(copy, AUTO))
                .hasMessageContainingAll("'private'", "--format qcow2", "--format raw");
    }

    @Test
    void aRawDiskThatIsWrittenOverAQcow2ImageIsAskedAbout() throws IOException {
        Path image = folder.resolve("disk.img");
        Images.open(image, QCOW2.withSizeBytes(SIZE)).close();
        Files.write(image, header);
        assertThatThrownBy(() -> firstBlock(image, AUTO)).hasMessageContaining("'private'");
        Files.write(image, new byte[SIZE]);
        assertThatThrownBy(() -> firstBlock(image, AUTO)).hasMessageContaining("not in qcow2 format");
        assertThat(firstBlock(image, RAW)).containsOnly(0);
    }

    @Test
    void aDeclaredFormatIsRecorded() throws IOException {
        Path image = folder.resolve("made");
        assertThat(firstBlock(image, QCOW2)).isEqualTo(PRIVATE);
        assertThat(firstBlock(image, AUTO)).isEqualTo(PRIVATE);
        assertThat(Sidecars.identityOf(image)).content().contains("version = 3", "format = qcow2", "backing = private");
        assertThatThrownBy(() -> firstBlock(image, RAW)).hasMessageContaining("was served as qcow2");
        assertThat(Images.sizeBytes(image, ImageOptions.Format.AUTO)).isEqualTo(SIZE);
    }

    @Test
    void anImageWithNoBackingFileIsRecognised() throws IOException {
        qemu.img("convert -f raw -O qcow2 private cloud.img");
        assertThat(firstBlock(folder.resolve("cloud.img"), AUTO)).isEqualTo(PRIVATE);
    }

    @Test
    void aRawBackingFileIsNeverLookedInto() throws IOException {
        rawDiskWithHeader("disk.img");
        qemu.img("create -f qcow2 -b disk.img -F raw top.qcow2");
        assertThat(firstBlock(folder.resolve("top.qcow2"), AUTO)).isEqualTo(Arrays.copyOf(header, 512));
    }

    @Test
    void aBackingFileOfUnstatedFormatLeadsNoFurther() throws Exception {
        rawDiskWithHeader("disk.img");
        qemu.img("convert -f raw -O qcow2 private plain");
        assertThat(firstBlock(oldImageOver("private"), AUTO)).isEqualTo(PRIVATE);
        assertThat(firstBlock(oldImageOver("plain"), AUTO)).isEqualTo(PRIVATE);
        Path top = oldImageOver("disk.img");
        assertThatThrownBy(() -> firstBlock(top, AUTO)).hasMessageContaining("does not say that it is qcow2");
    }

    @Test
    void aChainHasALimit() throws Exception {
        String below = "private";
        for (int depth = 1; depth <= Qcow2Files.MAX_BACKING_FILES + 1; depth++) {
            createOver(depth + ".qcow2", below, depth > 1);
            below = depth + ".qcow2";
        }
        assertThat(firstBlock(folder.resolve("64.qcow2"), AUTO)).isEqualTo(PRIVATE);
        assertThatThrownBy(() -> firstBlock(folder.resolve("65.qcow2"), AUTO)).hasMessageContaining("over 64 backing");
    }

    private Path createOver(String name, String backing, boolean qcow2) throws StoreException {
        try (OpenFile file = OpenFile.open(folder.resolve(name), OpenFile.O_RDWR | OpenFile.O_CREAT)) {
            Qcow2Files.format(file, SIZE, backing, qcow2);
        }
        return folder.resolve(name);
    }

    /** Its one header extension is given a type that means nothing. */
    private Path oldImageOver(String backing) throws Exception {
        Path image = createOver("over-" + backing + ".qcow2", backing, false);
        return Files.write(
                image, ByteBuffer.wrap(Files.readAllBytes(image)).putInt(104, 1).array());
    }

    private Path rawDiskWithHeader(String name) throws IOException {
        try (BlockDevice device = Images.open(folder.resolve(name), RAW.withSizeBytes(SIZE))) {
            new Driver(device).write(0, header);
        }
        return folder.resolve(name);
    }

    private static byte[] firstBlock(Path image, ImageOptions options) throws IOException {
        try (BlockDevice device = Images.open(image, options)) {
            return new Driver(device).read(0, 1);
        }
    }
}
