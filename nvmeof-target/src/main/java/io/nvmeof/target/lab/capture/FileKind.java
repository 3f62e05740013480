package io.nvmeof.target.lab.capture;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import io.nvmeof.block.Images;
import io.nvmeof.block.identity.Sidecars;
import io.nvmeof.block.system.DurableFiles;
import io.nvmeof.block.system.Text;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.SeekableByteChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.FileAttribute;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Arrays;
import java.util.Set;
import java.util.function.Supplier;

/** The two kinds of recording, and which files each may replace. */
public enum FileKind {
    CAPTURE("capture", "packets", Pcapng::sectionHeader),
    TRACE("trace", "commands", TraceFormat::signature);

    private final String noun;
    private final String recordsNoun;

    @SuppressWarnings("ImmutableEnumChecker") // Both are static methods.
    private final Supplier<byte[]> signature;

    FileKind(String noun, String recordsNoun, Supplier<byte[]> signature) {
        this.noun = noun;
        this.recordsNoun = recordsNoun;
        this.signature = signature;
    }

    public String noun() {
        return noun;
    }

    /** What it counts. */
    public String recordsNoun() {
        return recordsNoun;
    }

    /** Finds what would make {@link #create} fail, but changes nothing. */
    public void check(Path file) throws IOException {
        try {
            Path folder = file.toAbsolutePath().getParent();
            if (Files.exists(file, NOFOLLOW_LINKS) && !isReplaceable(file)) {
                throw new IOException("the file exists, and is no earlier " + noun + "; choose another name");
            }
            Images.lockForReplacing(file).close();
            if (Sidecars.isSidecar(file)) {
                throw new IOException("such a name is for the files beside an image; choose another");
            }
            if (folder == null || !Files.isDirectory(folder)) {
                throw new IOException("its folder does not exist");
            }
            if (!Files.isWritable(folder)) {
                throw new IOException("its folder is not writable");
            }
        } catch (IOException failure) {
            throw cannotWrite(file, failure);
        }
    }

    /** Always a new file, so that nobody who could open an earlier one can read it. */
    public SeekableByteChannel create(Path file) throws IOException {
        check(file);
        try {
            Files.deleteIfExists(file);
            FileAttribute<?> ownerOnly = PosixFilePermissions.asFileAttribute(DurableFiles.OWNER_ONLY);
            return Files.newByteChannel(
                    file, Set.of(StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE), ownerOnly);
        } catch (IOException failure) {
            throw cannotWrite(file, failure);
        }
    }

    /** Puts a failure into words for the user. */
    public IOException cannotWrite(Path file, IOException failure) {

        return new IOException("cannot write the " + noun + " to " + file + ": " + Text.reason(failure), failure);
    }

    /** A host can write a recording to the start of a disk, so an image is also known by its sidecar and its end. */
    private boolean isReplaceable(Path file) throws IOException {
        if (!Files.isRegularFile(file, NOFOLLOW_LINKS) || Files.exists(Sidecars.identityOf(file))) {
            return false;
        }
        byte[] expected = signature.get();
        try (SeekableByteChannel channel = Files.newByteChannel(file)) {
            ByteBuffer start = ByteBuffer.allocate(expected.length);
            if (channel.read(start) < 0) {
                return true;
            }
            if (!Arrays.equals(start.array(), expected)) {
                return false;
            }
            // A block ends in its length and a line in a newline, but an unused sector in zeros.
            ByteBuffer end = ByteBuffer.allocate(Integer.BYTES);
            channel.position(channel.size() - Integer.BYTES).read(end);
            return end.getInt(0) != 0;
        }
    }
}
