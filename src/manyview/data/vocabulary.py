"""What the names in a table say of what they name."""

import re

from manyview.data.ids import Ids


def _words(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE)


ID_NAME = _words(
    r"(.*[_ .])?ids?|(sample|patient|subject|participant|case|cell|record)[_ .]?(id|name|no|number)?|name|barcode"
)
INDEX_NAME = _words(r"|\.{3}1|#|index|row[_ .]?(id|names?|no|number)?|unnamed: \d+(\.\d)?|__index_level_\d__|level_0")
FEATURE_NAME = _words(
    r"#?(hugo|entrez|ensembl|majority.)?[_ .]?(gene|probe|probeset|feature|transcript|protein|peptide|peak|mirna|"
    r"metabolite|compound|analyte|otu|asv|taxon|cpg|variable)s?([_ .]?(ids?|names?|symbols?|groups?))?"
    r"|hugo.*|id_ref|target_id|(composite.element|hybridization).ref"
)
LABEL_NAME = _words(
    r"(true|gt|gnd|ground|class|real)?[_ ]?(labels?|truth|class(es|id)?|targets?)|y|gt|gnd|l|lab|category|clusters?"
)
IMAGE_FILE = _words(r".+\.(png|jpe?g|webp|bmp|gif|tiff?)")
VIEW_NAME = _words(r"view|modality|assay|omics?|layer")
DESCRIPTION_NAME = _words(
    r".*(entrez|length).*|(gene|locus)[_ .]?(ids?|symbol)|chr(om(osome)?)?|start|end|stop|pos(ition)?|strand"
    r"|total|sum|(base)?mean|average|median|sd"
)
SUMMARY = _words(r"((grand )?totals?|sum|mean|average|avg|median|sd|sem|std(\.? ?dev\.?)?|standard deviation):?")
LESSER_SUMMARY = _words(r"(min(imum)?|max(imum)?|n|count|var(iance)?|se|cv|range|\d+%):?")  # names of people, too
COUNTER_SUMMARY = re.compile(  # of htseq-count and STAR
    r"__(no_feature|ambiguous|too_low_aQual|not_aligned|alignment_not_unique)"
    r"|N_(unmapped|multimapping|noFeature|ambiguous)"
)

_SAMPLE_ACCESSION = _words(r"(tcga|gtex|target)[-._].+|(gsm|[sed]r[rxs]|samn|ach-)\d{4,}.*|.*[acgt]{12}.*|.+\.bam")
_SAMPLE_LIKE = _words(
    r"(s|sample|patient|subject|donor|mouse|cell|ctrl|control|wt|ko|(un)?treated|.*rep(licate)?)[-._ ]?\d+([-._].*)?"
)
_FEATURE_ACCESSION = _words(
    r"ens[a-z]*[gtp]\d{6}.*|cg\d{8}|.+_at|ilmn_\d+|[nx][mrp]_\d+.*|(\w{3}-)?(mir|let)-\d.*|mimat\d+"
    r"|chr\w+[:_-]\d+.*|(otu|asv|gene|probe|protein|transcript|peak)[_ .]?\d+|rs\d{4,}"
    r"|(wbgene|fbgn|at[1-5]g)\d{5,}.*|y[a-p][lr]\d{3}[cw].*"
)
_GENE_FAMILY = _words(
    r"(znf|zfp|slc|rp[ls]|mrp[ls]|linc|krt|tmem|fam|ccdc|col|cd|il|ccl|cxcl|cyp|abc[a-g]|adam|atp|nduf[abs]|hox[a-d]|"
    r"fgf|sox|wnt|tp|brca|erbb|gata|cdk|mmp|s100a|a[12](?=[bcm])|hla-|mt-|akt|esr)[\da-z-]{1,7}"
)
_HAS_DIGIT = _words(r".*\d.*")
_PLACEHOLDER = _words(r"(x|v|f|pc|dim|col|var|feature)?[_ .]?\d{1,4}")
_PROBED = 500  # names


def names_samples(names: Ids) -> int:
    """How strongly these look like the names of samples; below zero, like those of features."""
    names = names[:: 1 + len(names) // _PROBED].astype(str)

    def most(pattern: re.Pattern[str]) -> bool:
        return 2 * sum(map(bool, map(pattern.fullmatch, names))) > len(names)

    # Patients may be called CD1 and CD2, so only several families of genes count.
    families = [match[1].lower() for match in map(_GENE_FAMILY.fullmatch, names) if match and not match[0].isalpha()]
    genes = len(set(families)) >= 3 and len(families) > len(names) / 20
    # Codes such as A0FJ and A13E have one length, and are not one word with a number.
    stems = {re.sub(r"\d+", "0", name) for name in names}
    codes = len(set(map(len, names))) == 1 and len(stems) > max(len(names) / 2, 5) and most(_HAS_DIGIT)
    return 3 * most(_SAMPLE_ACCESSION) + (most(_SAMPLE_LIKE) or codes) - 3 * (genes or most(_FEATURE_ACCESSION))


def are_placeholders(names: Ids) -> bool:
    return all(map(_PLACEHOLDER.fullmatch, names[:_PROBED].astype(str)))
