/* Other people's text in XML, HTML and Markdown. */
#pragma once

/* `text` with each of the `special` characters as an entity. It must already be plain. */
const char *markup_escape(const char *text, const char *special);

/* For XML and HTML, in content or in an attribute. */
const char *markup_xml(const char *text);
