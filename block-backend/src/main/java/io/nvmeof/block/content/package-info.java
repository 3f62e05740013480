/** Tells from an image's bytes what it is, before it is first served. Internal. */
@NullMarked
package io.nvmeof.block.content;

import org.jspecify.annotations.NullMarked;
