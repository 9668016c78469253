/* Puts each kind of waste into words. */
#include "render/wording/waste_text.h"

const char waste_caveat[] =
    "This is evidence from the inputs that ran. Check that it holds for others before you change the code.";

const char *waste_evidence(const struct waste *waste, const char *original)
{
    const char *source = original ? text_format("what %s allocated", original) : "another block";
    switch (waste->kind) {
    case WASTE_LEAK:
        return "Still allocated at exit, and nothing that is reachable points to it.";
    case WASTE_UNUSED:
        return "Allocated, and never written.";
    case WASTE_DUPLICATE:
        return text_format("An unchanged copy of %s, which outlives it.", source);
    case WASTE_MOVABLE:
        return text_format("A copy of %s, which is then freed unchanged.", source);
    case WASTE_REPEATED:
        return "It holds the same bytes as the previous block from this place.";
    case WASTE_GROWTH:
        return "It replaces a smaller block, as a buffer or a container grows.";
    case WASTE_SCRATCH:
        return "It is freed before this function returns.";
    case WASTE_OVERSIZED:
        return "Most of it is never written.";
    default:
        return text_format("Many blocks of %s B that die together.", number_visible(waste->size));
    }
}

const char *waste_cure(const struct waste *waste)
{
    switch (waste->kind) {
    case WASTE_LEAK:
        return "Free it.";
    case WASTE_UNUSED:
        return "Allocate it when it is needed.";
    case WASTE_DUPLICATE:
        return "Borrow the original.";
    case WASTE_MOVABLE:
        return "Move the original.";
    case WASTE_REPEATED:
        return "Make it once.";
    case WASTE_GROWTH:
        return text_format("Reserve %s B at the start.", number_visible(waste->size));
    case WASTE_SCRATCH:
        return "Use the stack, or keep one buffer.";
    case WASTE_OVERSIZED:
        return waste->size > 0 ? text_format("Ask for %s B.", number_visible(waste->size))
                               : "Ask for only as much as will be written.";
    default:
        return "Take them from a pool, and free that as a whole.";
    }
}
