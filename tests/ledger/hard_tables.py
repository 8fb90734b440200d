"""Invented tables that a reader may get wrong, and what each should give.

That is its doubts, and then each row's day and flow, with a currency where it is not the first's.
"""

TABLES = {
    "the day's last balance on every row": (
        """Date,Details,Amount,Balance
2026-03-01,Aa,-10.00,85.00
2026-03-01,Bb,-5.00,85.00
2026-03-02,Cc,-7.25,70.75
2026-03-02,Dd,-7.00,70.75""",
        "03-01 -10, 03-01 -5, 03-02 -7.25, 03-02 -7",
    ),
    "daily balances among the amounts": (
        """data;lançamento;valor (R$)
01/03/2026;SALDO ANTERIOR;1.000,00
02/03/2026;PIX ENVIADO;-50,00
02/03/2026;PADARIA;-12,30
02/03/2026;SALDO DO DIA;937,70
03/03/2026;PIX RECEBIDO;200,00
03/03/2026;SALDO DO DIA;1.137,70""",
        "03-02 -50, 03-02 -12.30, 03-03 200",
    ),
    "a gap in the balance": (
        """Date,Description,Amount,Balance
2026-03-01,Aa,-10.00,90.00
2026-03-02,Bb,-5.00,85.00
2026-03-09,Cc,-7.00,41.00
2026-03-10,Dd,-1.00,40.00""",
        "checks: 03-01 -10, 03-02 -5, 03-09 -7, 03-10 -1",
    ),
    "a hold that leaves the balance as it was": (
        """Date,Description,Amount,Balance
2026-03-01,Aa,-10.00,90.00
2026-03-02,Hotel,-50.00,90.00
2026-03-03,Cc,-7.00,83.00
2026-03-04,Dd,-1.00,82.00""",
        "03-01 -10, 03-03 -7, 03-04 -1",
    ),
    "new rows with no balance yet": (
        """Date,Description,Amount,Balance
2026-03-05,Hotel,-50.00,
2026-03-04,Dd,-1.00,82.00
2026-03-03,Cc,-7.00,83.00
2026-03-01,Aa,-10.00,90.00""",
        "03-04 -1, 03-03 -7, 03-01 -10",
    ),
    "the billed amount after the foreign one": (
        """Date,Merchant,Amount,Currency,Amount (GBP)
14/03/2026,Tesco,-12.00,GBP,-12.00
15/03/2026,Le Bar,-10.00,EUR,-8.61
16/03/2026,Boots,-3.00,GBP,-3.00""",
        "03-14 -12, 03-15 -8.61, 03-16 -3",
    ),
    "a currency that is only the foreign amount's": (
        """Date,Description,Foreign amount,Currency,Amount
14/03/2026,Tesco,,,-12.00
15/03/2026,Le Bar,10.00,EUR,-8.61""",
        "03-14 -12, 03-15 -8.61",
    ),
    "one balance through several currencies": (
        """Date,Description,Currency,Price,Charged,Balance
14/03/2026,Tesco,GBP,-12.00,-12.00,88.00
15/03/2026,Le Bar,EUR,-10.00,-8.61,79.39
16/03/2026,Boots,GBP,-3.00,-3.00,76.39""",
        "03-14 -12, 03-15 -8.61, 03-16 -3",
    ),
    "a column for each currency": (
        """Account Type,Transaction Date,Description 1,CAD$,USD$
Chequing,3/14/2026,LOBLAWS,-41.20,
Savings,3/15/2026,AMAZON,,-9.99""",
        "03-14 -41.20, 03-15 -9.99 USD",
    ),
    "a fee and its tax in unknown words": (
        """Date,Details,Amount,Levy,Duty,Balance
2026-03-01,Aa,500.00,0.00,0.00,500.00
2026-03-02,Bb,-100.00,1.00,0.20,398.80
2026-03-03,Cc,-50.00,0.50,0.10,348.20""",
        "03-01 500, 03-02 -100, 03-02 -1.20, 03-03 -50, 03-03 -0.60",
    ),
    "a fee that nothing explains": (
        "Date,Payee,Amount,Fee\n2026-03-01,Aa,-20.00,1.00\n2026-03-02,Bb,-5.00,0",
        "fees: 03-01 -20, 03-01 -1, 03-02 -5",
    ),
    "three decimals": (
        "Date,Description,Amount (KWD)\n2026-03-01,Sultan,-3.100\n2026-03-02,Taxi,-1.250",
        "03-01 -3.1, 03-02 -1.25",
    ),
    "decimals or thousands": (
        "Date,Description,Amount\n2026-03-01,Aa,-3.100\n2026-03-02,Bb,-1.250",
        "decimal_mark: 03-01 -3100, 03-02 -1250",
    ),
    "a type that says the direction": (
        """Date,Type,Name,Amount
2026-03-01,Withdrawal,Aa,20.00
2026-03-02,Deposit,Bb,75.00
2026-03-03,Fee,Cc,1.00""",
        "03-01 -20, 03-02 75, 03-03 -1",
    ),
    "a direction in unknown words": (
        "Date,Name,Amount,Way\n2026-03-01,Aa,20.00,Ko\n2026-03-02,B,75.00,Ni\n2026-03-03,C,1.00,Ko",
        "directions: 03-01 -20, 03-02 75, 03-03 -1",
    ),
    "a card's debt with nothing to say so": (
        """Date,Name,Amount,Balance
2026-03-01,Aa,20.00,120.00
2026-03-02,Bb,-100.00,20.00
2026-03-03,Cc,1.00,21.00""",
        "positive: 03-01 20, 03-02 -100, 03-03 1",
    ),
    "a seller's sales": (
        """Date,Type,Name,Amount
2026-03-01,Sale,Aa,20.00
2026-03-02,Sale,Bb,35.00
2026-03-03,Refund,Aa,-20.00""",
        "positive: 03-01 -20, 03-02 -35, 03-03 20",
    ),
    "a card's purchases and its payoff": (
        """Date,Description,Amount
2026-03-01,STARBUCKS 12,4.00
2026-03-02,SHELL OIL,35.00
2026-03-03,PAYMENT - THANK YOU,-200.00""",
        "03-01 -4, 03-02 -35, 03-03 200",
    ),
    "a shop called Total": (
        """Date,Description,Amount,Balance
2026-03-01,Aa,-10.00,90.00
2026-03-02,TOTAL,-55.00,35.00
2026-03-03,Cc,-7.00,28.00""",
        "03-01 -10, 03-02 -55, 03-03 -7",
    ),
    "subtotals by month": (
        """Date,Description,Amount
2026-03-01,Aa,-10.00
2026-03-09,Bb,-2.50
2026-03-31,Total for March,-12.50
2026-04-03,Cc,-7.00
2026-04-04,Dd,-1.10
2026-04-30,Total for April,-8.10""",
        "03-01 -10, 03-09 -2.50, 04-03 -7, 04-04 -1.10",
    ),
    "one date for a day's rows": (
        """Date,Description,Paid out,Paid in,Balance
13 Mar 2026,Balance brought forward,,,100.00
14 Mar 2026,Aa,10.00,,
,Bb,5.00,,85.00
15 Mar 2026,Cc,,20.00,105.00""",
        "03-14 -10, 03-14 -5, 03-15 20",
    ),
    "pending where the date should be": (
        "Date,Description,Amount\nPending,Hotel,-50.00\n03/14/2026,Aa,-10.00\n03/13/2026,Bb,-1.00",
        "03-14 -10, 03-13 -1",
    ),
    "pending by a caption": (
        """Date,Description,Amount
Pending transactions,,
03/20/2026,Hotel,-50.00
Posted transactions,,
03/14/2026,Aa,-10.00""",
        "03-14 -10",
    ),
    "a card's purchases and nothing else": (
        "Date,Description,Amount\n14/03/2026,TESCO STORES,12.00\n16/03/2026,STARBUCKS 12,2.99",
        "03-14 -12, 03-16 -2.99",
    ),
    "an unknown status": (
        """Date,Description,Amount,Status
2026-03-01,Aa,-10.00,Completed
2026-03-02,Bb,-2.00,Disputed""",
        "statuses: 03-01 -10, 03-02 -2",
    ),
    "the period gives the order of dates": (
        """Statement from 01/03/2026 to 31/03/2026
Date,Description,Amount
02/03/2026,Aa,-1.00
04/03/2026,Bb,-2.00""",
        "03-02 -1, 03-04 -2",
    ),
    "the posting date gives it": (
        """Transaction date,Posted date,Description,Amount
03/02/2026,03/04/2026,Aa,-1.00
04/05/2026,04/06/2026,Bb,-2.00""",
        "03-02 -1, 04-05 -2",
    ),
    "a balance does not": (
        "Date,Description,Amount,Balance\n01/02/2026,Aa,-1.00,9.00\n03/04/2026,Bb,-2.00,7.00",
        "date_order: 02-01 -1, 04-03 -2",
    ),
    "Taiwan's years": (
        '交易日期,摘要,提出,存入,餘額\n115/03/14,全聯,"1,200",,"8,800"\n115/03/15,薪資,,500,"9,300"',
        "03-14 -1200, 03-15 500",
    ),
    "Korean": (
        """거래일시,적요,출금액,입금액,잔액
2026.03.14 09:10:11,스타벅스,"4,500",0,"95,500"
2026.03.15 10:00:00,급여,0,"300,000","395,500"
""",
        "03-14 -4500, 03-15 300000",
    ),
    "a Japanese card with no headings": (
        """山田 太郎 様,4980-****-****-1234,クレジットカード
2026/03/14,セブン,524,1,1,524,
2026/03/15,東京電力,8200,1,1,8200,
,,,,,8724,""",
        "03-14 -524, 03-15 -8200",
    ),
    "months by name, in French": (
        "Date;Libellé;Montant\n3 juil. 2026;CB Aa;-4,50 €\n28 juin 2026;CB Bb;-1 200,00 €",
        "07-03 -4.50, 06-28 -1200",
    ),
    "crowns": (
        "Dato;Tekst;Beløb\n14.03.2026;Netto;-45,50 kr.\n15.03.2026;Irma;-120,- kr",
        "03-14 -45.50, 03-15 -120",
    ),
    "cents and Unix time": (
        "created,description,amount_cents\n1773482400,Aa,-450\n1773568800,Bb,-1200",
        "03-14 -4.50, 03-15 -12",
    ),
    "a reversal in the column of debits": (
        "Date,Details,Debit,Credit\n2026-03-01,Aa,9.00,\n2026-03-02,Bb,4.00,\n2026-03-03,Aa,-9.00,",
        "03-01 -9, 03-02 -4, 03-03 9",
    ),
    "a bookkeeper's debit": (
        """Date,Details,Debit,Credit,Balance
2026-03-01,Salary,900.00,,1000.00
2026-03-02,Starbucks,,4.00,996.00
2026-03-03,Tesco,,6.00,990.00""",
        "directions: 03-01 -900, 03-02 4, 03-03 6",
    ),
    "a row cut by a comma": (
        "Date,Description,Amount\n2026-03-01,Aa,-1.00\n2026-03-02,B, Inc,-2.00\n2026-03-03,C,-3.00",
        "rows: 03-01 -1, 03-03 -3",
    ),
    "an amount cut by its comma": (
        "Date,Description,Amount\n2026-03-01,Aa,-1.00\n2026-03-02,Bb,-2,400.00\n2026-03-03,C,-3.00",
        "rows: 03-01 -1, 03-03 -3",
    ),
    "a row with no amount": (
        "Date,Description,Amount\n2026-03-01,Aa,-1.00\n2026-03-02,Bb,N/A\n2026-03-03,C,-3.00",
        "rows: 03-01 -1, 03-03 -3",
    ),
    "a row with no amount, which the balance shows to be a remark": (
        """Date,Description,Amount,Balance
2026-03-01,Aa,-1.00,9.00
2026-03-02,New interest rate,,
2026-03-03,Cc,-3.00,6.00""",
        "03-01 -1, 03-03 -3",
    ),
    "the amount repeated, beside a balance that never moves": (
        """利用日,利用店名・商品名,利用金額,支払手数料,支払総額,4月支払金額,5月繰越残高
2026/03/26,セブン,2364,0,2364,2364,0
2026/03/24,セブン,1355,0,1355,1355,0
2026/03/21,イオン,8677,0,8677,8677,0""",
        "03-26 -2364, 03-24 -1355, 03-21 -8677",
    ),
    "both currencies by name, before both amounts": (
        """交易日期,交易描述,卡末四位,交易币种,结算币种,交易金额,结算金额
2026-03-25,京东商城,4417,人民币,人民币,155.17,155.17
2026-03-25,APPLE.COM/BILL,4417,美元,人民币,9.02,63.58
2026-03-11,信用卡还款,4417,人民币,人民币,-851.13,-851.13""",
        "03-25 -155.17, 03-25 -63.58, 03-11 851.13",
    ),
    "headings that end in their currency": (
        "Datum;Text;Gutschrift in CHF;Lastschrift in CHF\n26.03.2026;A;;-11.71\n27.03.2026;B;9.00;",
        "03-26 -11.71, 03-27 9",
    ),
    "a card that only its payoff gives away": (
        """date,title,amount
2026-03-23,Aa,334.45
2026-03-16,Bb,204.90
2026-03-14,Cc,89.63
2026-03-10,Pagamento recebido,-700.00""",
        "positive: 03-23 -334.45, 03-16 -204.90, 03-14 -89.63, 03-10 700",
    ),
    "a signed budget": (
        "Holiday budget\nDate,Item,Amount\n2026-03-01,Hotel,-400.00\n2026-03-02,Savings,900.00",
        "purpose: 03-01 -400, 03-02 900",
    ),
}
