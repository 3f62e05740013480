package io.nvmeof.block.system;

import com.fasterxml.jackson.core.ErrorReportConfiguration;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.StreamWriteConstraints;
import com.fasterxml.jackson.core.io.ContentReference;
import com.fasterxml.jackson.core.io.IOContext;
import com.fasterxml.jackson.core.json.ByteSourceJsonBootstrapper;
import com.fasterxml.jackson.core.util.BufferRecycler;
import java.io.IOException;
import java.nio.charset.Charset;

/** Tells how an editor has saved a text file. */
public final class Charsets {
    private Charsets() {}

    /** UTF-8, UTF-16 or UTF-32, for text that begins with a byte-order mark or with ASCII. */
    public static Charset of(byte[] content) throws IOException {
        IOContext context = new IOContext(
                StreamReadConstraints.defaults(),
                StreamWriteConstraints.defaults(),
                ErrorReportConfiguration.defaults(),
                new BufferRecycler(),
                ContentReference.unknown(),
                false);
        return Charset.forName(new ByteSourceJsonBootstrapper(context, content, 0, content.length)
                .detectEncoding()
                .getJavaName());
    }
}
