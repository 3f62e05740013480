package io.nvmeof.target.config.document;

import io.nvmeof.target.spec.Printable;
import java.util.regex.Pattern;

/** A mistake in a document. Its message is one line for the user, and holds no secret. */
public final class DocumentException extends IllegalArgumentException {
    private static final long serialVersionUID = 1L;
    private static final Pattern DHCHAP_KEY = Pattern.compile("(?i)(DHHC-\\d:)[^\\s']*");

    public DocumentException(String message) {
        super(withoutSecrets(message));
    }

    /** A key that was pasted into the wrong place is a secret all the same. */
    public static String withoutSecrets(String message) {
        return Printable.of(DHCHAP_KEY.matcher(message).replaceAll("$1..."));
    }
}
