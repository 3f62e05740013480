package io.nvmeof.target.spec;

import java.util.regex.Pattern;

/** Finds secrets in text that is about to be shown. One that was pasted into the wrong place is a secret still. */
public final class Secrets {
    public static final String TOKEN_VARIABLE = "NVMEOF_API_TOKEN";

    private static final String HIDDEN = "...";
    private static final int MIN_TOKEN_CHARACTERS = 16;
    private static final String TOKEN =
            System.getenv().getOrDefault(TOKEN_VARIABLE, "").strip();

    /** A DH-HMAC-CHAP or TLS key, even with a damaged start. Messages may still show the format itself. */
    private static final Pattern KEY = Pattern.compile(
            "(?i)((?:DHHC|NVMeTLSkey)-?\\d?:(?!00:BASE64:)|(?<![a-z0-9])0[0-3]:(?=[a-z0-9+/=]{48}))[^\\s']+");

    /** What only its surroundings show to be a secret: a setting, a header, or the user of a URL. */
    private static final Pattern CREDENTIAL = Pattern.compile(
            "(?i)((?:secret|token|key|password)(?:-file)?=|Bearer (?!TOKEN))[^\\s']+|(://)[^\\s'/@]+(?=@)");

    private Secrets() {}

    /** Hides what is sure to be a secret, so it suits names and other data too. */
    public static String hide(String text) {
        String withoutToken = TOKEN.length() < MIN_TOKEN_CHARACTERS ? text : text.replace(TOKEN, HIDDEN);
        return KEY.matcher(withoutToken).replaceAll("$1" + HIDDEN);
    }

    /** Also hides what is likely to be one. */
    static String hideLikely(String text) {
        return CREDENTIAL.matcher(hide(text)).replaceAll("$1$2" + HIDDEN);
    }
}
