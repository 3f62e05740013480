/**
 * Reads YAML and JSON as people save them, and reports a mistake with its file, line and key. Start at
 * {@link io.nvmeof.target.document.Documents}. Internal.
 */
@NullMarked
package io.nvmeof.target.document;

import org.jspecify.annotations.NullMarked;
